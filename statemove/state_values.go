package statemove

import (
	"bytes"
	"encoding/json"
	"strings"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/tfeach/tfeach/internal/addr"
)

// decodeJSON reads a part of a document that has already parsed. An absent part is nil.
func decodeJSON(raw json.RawMessage) any {
	var tree any
	decoder := json.NewDecoder(bytes.NewReader(raw))
	decoder.UseNumber()
	if decoder.Decode(&tree) != nil {
		return nil
	}
	return tree
}

// valueOf converts decoded JSON in one pass; cty's own decoder reads a value again at each level.
func valueOf(tree any) cty.Value {
	switch tree := tree.(type) {
	case string:
		return cty.StringVal(tree)
	case bool:
		return cty.BoolVal(tree)
	case json.Number:
		if number, err := cty.ParseNumberVal(tree.String()); err == nil {
			return number
		}
	case []any:
		elements := make([]cty.Value, len(tree))
		for i, element := range tree {
			elements[i] = valueOf(element)
		}
		return cty.TupleVal(elements)
	case map[string]any:
		return objectOf(tree, valueOf)
	}
	return cty.NullVal(cty.DynamicPseudoType)
}

func objectOf(tree map[string]any, read func(any) cty.Value) cty.Value {
	attributes := make(map[string]cty.Value, len(tree))
	for name, attribute := range tree {
		attributes[name] = read(attribute)
	}
	return cty.ObjectVal(attributes)
}

func storedAttributes(raw json.RawMessage) cty.Value {
	attributes, _ := decodeJSON(raw).(map[string]any)
	return objectOf(attributes, storedValue)
}

// storedValue unwraps an attribute of dynamic type, which a raw state holds as
// {"value": ..., "type": ...}. No schema allows one inside a list or set.
func storedValue(tree any) cty.Value {
	fields, ok := tree.(map[string]any)
	if !ok {
		return valueOf(tree)
	}
	if _, hasValue := fields["value"]; hasValue && len(fields) == 2 && fields["type"] != nil {
		if plain := valueOf(fields["value"]); describes(fields["type"], plain.Type()) {
			return plain
		}
		if text, err := json.Marshal(fields); err == nil {
			if value, err := ctyjson.Unmarshal(text, cty.DynamicPseudoType); err == nil {
				return value
			}
		}
	}
	return objectOf(fields, storedValue)
}

// describes reports whether a stored type is ty, for primitives and objects of
// them. Those need no conversion, and cty's decoder is several times slower.
func describes(stored any, ty cty.Type) bool {
	if ty.IsPrimitiveType() {
		return stored == ty.FriendlyName()
	}
	pair, _ := stored.([]any)
	if !ty.IsObjectType() || len(pair) != 2 || pair[0] != "object" {
		return false
	}
	fields, _ := pair[1].(map[string]any)
	for name, field := range ty.AttributeTypes() {
		if !describes(fields[name], field) {
			return false
		}
	}
	return len(fields) == len(ty.AttributeTypes())
}

// flatAttributes reads an object last written by Terraform 0.11. Only its
// top-level strings can be told without the provider's schema.
func flatAttributes(flat map[string]string) cty.Value {
	attributes := map[string]cty.Value{}
	for name, text := range flat {
		if !strings.Contains(name, ".") {
			attributes[name] = cty.StringVal(text)
		}
	}
	return cty.ObjectVal(attributes)
}

// markPaths applies sensitive_attributes. If they cannot be read, everything is sensitive.
func markPaths(value cty.Value, raw json.RawMessage) cty.Value {
	var paths [][]struct {
		Value json.RawMessage `json:"value"`
	}
	if len(raw) > 0 && json.Unmarshal(raw, &paths) != nil {
		return value.Mark(addr.Sensitive)
	}
	mask := map[string]any{}
	for _, path := range paths {
		parent, name := mask, ""
		for _, step := range path {
			text, ok := scalarText(storedValue(decodeJSON(step.Value)))
			if !ok || parent[name] == true {
				break
			}
			if parent[name] == nil {
				parent[name] = map[string]any{}
			}
			parent, name = parent[name].(map[string]any), text
		}
		parent[name] = true
	}
	return markMask(value, mask[""])
}

// markMask marks the parts of value where mask, shaped like sensitive_values, is true.
func markMask(value cty.Value, mask any) cty.Value {
	switch {
	case !masks(mask):
		return value
	case mask == true || value.IsNull() || !value.CanIterateElements() || value.Type().IsSetType():
		return value.Mark(addr.Sensitive)
	}
	fields, _ := mask.(map[string]any)
	positions, _ := mask.([]any)
	attributes, elements := map[string]cty.Value{}, []cty.Value{}
	for key, element := range value.Elements() {
		name, _ := scalarText(key)
		inner := fields[name]
		if len(elements) < len(positions) {
			inner = positions[len(elements)]
		}
		attributes[name] = markMask(element, inner)
		elements = append(elements, attributes[name])
	}
	switch kind := value.Type(); {
	case len(elements) == 0:
		return value
	case kind.IsListType():
		return cty.ListVal(elements)
	case kind.IsTupleType():
		return cty.TupleVal(elements)
	case kind.IsMapType():
		return cty.MapVal(attributes)
	default:
		return cty.ObjectVal(attributes)
	}
}

// masks reports whether a mask marks anything.
func masks(mask any) bool {
	switch mask := mask.(type) {
	case []any:
		for _, inner := range mask {
			if masks(inner) {
				return true
			}
		}
	case map[string]any:
		for _, inner := range mask {
			if masks(inner) {
				return true
			}
		}
	}
	return mask == true
}

// scalarText returns an unmarked string, number or bool as the engine would convert it to a string.
func scalarText(value cty.Value) (string, bool) {
	if !value.IsKnown() || value.IsNull() || !value.Type().IsPrimitiveType() {
		return "", false
	}
	text, err := convert.Convert(value, cty.String)
	if err != nil {
		return "", false
	}
	return text.AsString(), true
}

// decodeExact decodes JSON without rounding its numbers.
func decodeExact(data []byte, into any) error {
	data, err := asUTF8(data)
	if err != nil {
		return err
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	return decoder.Decode(into)
}
