package sdk

import (
	"reflect"
	"strings"
)

// fieldState is what an SDK notes about each key as it decodes. It is lenient, so a bad key shows only here.
type fieldState interface {
	Raw() string
	Valid() bool
}

// checkShape fails if a decoded value lacks a key that the SDK calls required, or has one of the wrong type.
func (r *rig) checkShape(decoded any) { r.checkValue(reflect.ValueOf(decoded)) }

func (r *rig) checkValue(v reflect.Value) {
	switch v.Kind() {
	case reflect.Pointer, reflect.Interface:
		r.checkValue(v.Elem())
	case reflect.Slice:
		for i := range v.Len() {
			r.checkValue(v.Index(i))
		}
	case reflect.Struct:
		r.checkStruct(v)
	}
}

// checkStruct looks into a union through its AsAny method, since only the variant says which keys are required.
func (r *rig) checkStruct(v reflect.Value) {
	asVariant := v.MethodByName("AsAny")
	if !asVariant.IsValid() {
		r.checkFields(v)
		return
	}
	variant := asVariant.Call(nil)[0]
	if variant.IsNil() {
		r.Errorf("%s has a type that the SDK does not know: %s", v.Type(), v.FieldByName("Type"))
		return
	}
	r.checkValue(variant)
}

// checkFields reads the struct's field JSON, in which the SDKs keep a fieldState under each other field's name.
func (r *rig) checkFields(v reflect.Value) {
	states := v.FieldByName("JSON")
	if !states.IsValid() {
		return
	}
	for field, value := range v.Fields() {
		if !field.IsExported() || !states.FieldByName(field.Name).IsValid() {
			continue
		}
		state := states.FieldByName(field.Name).Interface().(fieldState)
		key := field.Tag.Get("json")
		required := strings.Contains(field.Tag.Get("api"), "required")
		absent := state.Raw() == ""
		switch {
		case state.Valid():
			r.checkValue(value)
		case absent && required:
			r.Errorf("%s lacks %s", v.Type(), key)
		case !absent && state.Raw() != "null" && !strings.Contains(key, "inline"):
			r.Errorf("%s cannot take %s as %s", v.Type(), state.Raw(), key)
		}
	}
}
