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
		if asVariant := v.MethodByName("AsAny"); !asVariant.IsValid() {
			r.checkFields(v)
		} else if variant := asVariant.Call(nil)[0]; variant.IsNil() {
			r.Errorf("%s has a type that the SDK does not know: %s", v.Type(), v.FieldByName("Type"))
		} else {
			r.checkValue(variant)
		}
	}
}

func (r *rig) checkFields(v reflect.Value) {
	states := v.FieldByName("JSON")
	if !states.IsValid() {
		return
	}
	for field, value := range v.Fields() {
		if !field.IsExported() || !states.FieldByName(field.Name).IsValid() {
			continue
		}
		switch state := states.FieldByName(field.Name).Interface().(fieldState); {
		case state.Valid():
			r.checkValue(value)
		case state.Raw() == "" && strings.Contains(field.Tag.Get("api"), "required"):
			r.Errorf("%s lacks %s", v.Type(), field.Tag.Get("json"))
		case state.Raw() != "" && state.Raw() != "null" && !strings.Contains(field.Tag.Get("json"), "inline"):
			r.Errorf("%s cannot take %s as %s", v.Type(), state.Raw(), field.Tag.Get("json"))
		}
	}
}
