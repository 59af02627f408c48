package api_test

import (
	"fmt"
	"go/types"
	"slices"
	"strings"
)

// description gathers one line for each thing in a package that a user's code can rely on.
type description struct {
	pkg   *types.Package
	lines []string
}

func describe(pkg *types.Package) []string {
	d := &description{pkg: pkg}
	for _, name := range pkg.Scope().Names() {
		if object := pkg.Scope().Lookup(name); object.Exported() {
			d.addObject(object)
		}
	}
	return d.lines
}

// shortPath begins a package of this module with "agx", and leaves any other as it is.
func shortPath(pkg *types.Package) string {
	return strings.TrimPrefix(pkg.Path(), strings.TrimSuffix(module, "agx"))
}

func (d *description) add(format string, args ...any) {
	d.lines = append(d.lines, shortPath(d.pkg)+": "+strings.TrimSpace(fmt.Sprintf(format, args...)))
}

func (d *description) addObject(object types.Object) {
	switch o := object.(type) {
	case *types.Const:
		d.add("const %s %s = %s", o.Name(), d.spell(o.Type()), o.Val().ExactString())
	case *types.Var:
		d.add("var %s %s", o.Name(), d.spell(o.Type()))
	case *types.Func:
		d.add("func %s%s%s", o.Name(), d.typeParameters(o.Signature().TypeParams()), d.signature(o.Signature()))
	case *types.TypeName:
		d.addTypeName(o)
	}
}

func (d *description) addTypeName(o *types.TypeName) {
	target := types.Unalias(o.Type())
	named, isNamed := target.(*types.Named)
	// Users know an internal type only by its alias, so its members are recorded there.
	isInternalType := isNamed && named.Obj().Pkg() != nil && isInternal(named.Obj().Pkg().Path())
	if o.IsAlias() && !isInternalType {
		d.add("type %s = %s", o.Name(), d.spell(target))
		return
	}

	d.addDeclaration(o.Name(), named)
	d.addFields(o.Name(), named, nil)
	d.addMethods(o.Name(), named)
}

func (d *description) addDeclaration(name string, named *types.Named) {
	declared := name + d.typeParameters(named.TypeParams())
	if _, isStruct := named.Underlying().(*types.Struct); !isStruct {
		// An interface is one line, so that a new method, which breaks its implementers, changes it.
		d.add("type %s %s", declared, d.spell(named.Underlying()))
		return
	}

	d.add("type %s struct", declared)
	if types.Comparable(named) {
		d.add("type %s is comparable", name)
	}
}

// addMethods records each method's receiver too, since moving one to the pointer takes it away from values.
func (d *description) addMethods(name string, named *types.Named) {
	onValue := types.NewMethodSet(named)
	for method := range types.NewMethodSet(types.NewPointer(named)).Methods() {
		m := method.Obj()
		if !m.Exported() {
			continue
		}
		receiver := "*" + name
		if onValue.Lookup(m.Pkg(), m.Name()) != nil {
			receiver = name
		}
		d.add("type %s method (%s) %s%s", name, receiver, m.Name(), d.signature(method.Type().(*types.Signature)))
	}
}

// addFields follows embedded structs that have no record of their own.
func (d *description) addFields(owner string, t types.Type, outer []*types.Struct) {
	if pointer, ok := t.(*types.Pointer); ok {
		t = pointer.Elem()
	}
	fields, ok := t.Underlying().(*types.Struct)
	if !ok || slices.Contains(outer, fields) {
		return
	}
	for i := range fields.NumFields() {
		switch field := fields.Field(i); {
		case field.Exported() && field.Embedded():
			d.add("type %s embeds %s %s", owner, d.spell(field.Type()), fields.Tag(i))
		case field.Exported():
			d.add("type %s field %s %s %s", owner, field.Name(), d.spell(field.Type()), fields.Tag(i))
		case field.Embedded():
			d.addFields(owner, field.Type(), append(outer, fields))
		}
	}
}
