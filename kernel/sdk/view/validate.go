package view

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
)

// The limits of one view.
const (
	MaxDepth = 32
	MaxParts = 200_000 // views, items, cells, lines and spans
	MaxBytes = 16 << 20
)

// Validate returns an error if the view is malformed or exceeds a limit. It stops at the limits, so it terminates
// on a cyclic view.
func (v View) Validate() error {
	var counter validator
	return counter.walkValue(reflect.ValueOf(v), 0)
}

// A validator counts a view's size. It uses reflection, so that it covers every kind and field.
type validator struct{ partCount, byteCount int }

func (v *validator) walkValue(value reflect.Value, depth int) error {
	switch value.Kind() {
	case reflect.String:
		return v.addSize(0, value.Len())
	case reflect.Pointer:
		if value.IsNil() {
			return nil
		}
		return v.walkValue(value.Elem(), depth)
	case reflect.Slice:
		return v.walkSlice(value, depth)
	case reflect.Struct:
		return v.walkFields(value, depth)
	default:
		return nil
	}
}

func (v *validator) addSize(parts, bytes int) error {
	v.partCount += parts
	if v.partCount > MaxParts {
		return fmt.Errorf("the view has more than %d parts", MaxParts)
	}
	v.byteCount += bytes
	if v.byteCount > MaxBytes {
		return fmt.Errorf("the view is larger than %d MiB", MaxBytes>>20)
	}
	return nil
}

func (v *validator) walkSlice(value reflect.Value, depth int) error {
	if value.Type() == reflect.TypeFor[json.RawMessage]() {
		err := v.addSize(0, value.Len())
		if err == nil && !value.IsNil() && !json.Valid(value.Bytes()) {
			err = errors.New("the view's payload is not JSON")
		}
		return err
	}
	err := v.addSize(value.Len(), 0)
	for i := 0; i < value.Len() && err == nil; i++ {
		err = v.walkValue(value.Index(i), depth)
	}
	return err
}

func (v *validator) walkFields(value reflect.Value, depth int) error {
	isView := value.Type() == reflect.TypeFor[View]()
	if isView || value.Type() == reflect.TypeFor[Node]() {
		depth++
		if depth > MaxDepth {
			return fmt.Errorf("the view is more than %d levels deep", MaxDepth)
		}
	}
	kindCount := 0
	for i := range value.NumField() { //nolint:modernize // Value.Fields builds each StructField, which is far slower
		field := value.Field(i)
		if isView && !field.IsNil() {
			kindCount++
			if kindCount > 1 {
				return errors.New("a view node sets two kinds, expected at most one")
			}
		}
		if err := v.walkValue(field, depth); err != nil {
			return err
		}
	}
	return nil
}
