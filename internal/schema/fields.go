package schema

import (
	"cmp"
	"reflect"
	"slices"
	"strings"
)

// field is a struct's field as encoding/json sees it.
type field struct {
	reflect.StructField
	key     string
	options []string
	tagged  bool
	depth   int // of embedding
}

// jsonFields lists the fields that encoding/json reads, in order. Of those that
// share a key, the shallowest counts, then the tagged one, and in a tie none.
func jsonFields(t reflect.Type) []field {
	all := declaredFields(t, nil)
	var visible []field
	for i, f := range all {
		hides := func(other field) bool {
			return other.key == f.key && (other.depth < f.depth || (other.depth == f.depth && (other.tagged || !f.tagged)))
		}
		if !slices.ContainsFunc(all[:i], hides) && !slices.ContainsFunc(all[i+1:], hides) {
			visible = append(visible, f)
		}
	}
	return visible
}

func declaredFields(t reflect.Type, enclosing []reflect.Type) []field {
	if slices.Contains(enclosing, t) {
		return nil
	}
	var fields []field
	for f := range t.Fields() {
		tag, target := f.Tag.Get("json"), f.Type
		name, options, _ := strings.Cut(tag, ",")
		if target.Kind() == reflect.Pointer && f.IsExported() { // an unexported one cannot be allocated
			target = target.Elem()
		}
		switch embedsStruct := f.Anonymous && target.Kind() == reflect.Struct; {
		case tag == "-":
		case embedsStruct && name == "":
			fields = append(fields, declaredFields(target, append(enclosing, t))...)
		case embedsStruct || f.IsExported():
			fields = append(fields, field{f, cmp.Or(name, f.Name), strings.Split(options, ","), name != "", len(enclosing)})
		}
	}
	return fields
}
