package api_test

import (
	"fmt"
	"go/types"
	"iter"
	"strings"
)

var channelKeywords = map[types.ChanDir]string{
	types.SendRecv: "chan ",
	types.SendOnly: "chan<- ",
	types.RecvOnly: "<-chan ",
}

// spell writes a type as Go does, but with no names for parameters and with $1, $2 for type parameters.
func (d *description) spell(t types.Type) string {
	switch t := t.(type) {
	case *types.Pointer:
		return "*" + d.spell(t.Elem())
	case *types.Slice:
		return "[]" + d.spell(t.Elem())
	case *types.Array:
		return fmt.Sprintf("[%d]%s", t.Len(), d.spell(t.Elem()))
	case *types.Map:
		return "map[" + d.spell(t.Key()) + "]" + d.spell(t.Elem())
	case *types.Chan:
		return channelKeywords[t.Dir()] + d.spell(t.Elem())
	case *types.Signature:
		return "func" + d.signature(t)
	case *types.TypeParam:
		return fmt.Sprint("$", t.Index()+1)
	case *types.Named:
		if t.TypeArgs().Len() > 0 {
			return d.qualifier(t.Obj().Pkg()) + t.Obj().Name() + "[" + join(t.TypeArgs().Types(), ", ", d.spell) + "]"
		}
	case *types.Interface:
		if t.IsMethodSet() && t.NumMethods() > 0 {
			return "interface{" + join(t.Methods(), "; ", d.method) + "}"
		}
	}
	return types.TypeString(t, func(pkg *types.Package) string { return strings.TrimSuffix(d.qualifier(pkg), ".") })
}

func (d *description) method(m *types.Func) string { return m.Name() + d.signature(m.Signature()) }

func (d *description) qualifier(pkg *types.Package) string {
	if pkg == d.pkg {
		return ""
	}
	return shortPath(pkg) + "."
}

func (d *description) signature(s *types.Signature) string {
	parameters := join(s.Params().Variables(), ", ", func(v *types.Var) string {
		if s.Variadic() && v == s.Params().At(s.Params().Len()-1) {
			return "..." + strings.TrimPrefix(d.spell(v.Type()), "[]")
		}
		return d.spell(v.Type())
	})
	results := join(s.Results().Variables(), ", ", func(v *types.Var) string { return d.spell(v.Type()) })
	if s.Results().Len() > 1 {
		results = "(" + results + ")"
	}
	return strings.TrimSpace("(" + parameters + ") " + results)
}

func (d *description) typeParameters(list *types.TypeParamList) string {
	if list.Len() == 0 {
		return ""
	}
	withConstraint := func(p *types.TypeParam) string { return d.spell(p) + " " + d.spell(p.Constraint()) }
	return "[" + join(list.TypeParams(), ", ", withConstraint) + "]"
}

func join[T any](items iter.Seq[T], separator string, spell func(T) string) string {
	var texts []string
	for item := range items {
		texts = append(texts, spell(item))
	}
	return strings.Join(texts, separator)
}
