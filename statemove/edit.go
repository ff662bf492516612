package statemove

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"strconv"

	"github.com/tfeach/tfeach/internal/addr"
)

// fields is a JSON object whose members stay as they were written, so that
// unknown ones and numbers of any size pass through.
type fields map[string]json.RawMessage

// storedResource is one entry of a state's resources, with the objects that end up in it.
type storedResource struct {
	fields  fields
	objects []fields
}

// Edit returns a raw state with the moves made and its serial raised by one.
// It changes nothing but addresses; tainted and deposed objects go with their
// instance. A move with no source, or with an occupied destination, is an error.
func Edit(raw []byte, moves []addr.Move) ([]byte, error) {
	var state fields
	var resources []fields
	var serial uint64
	if json.Unmarshal(raw, &state) != nil || string(state["version"]) != "4" ||
		json.Unmarshal(state["resources"], &resources) != nil || json.Unmarshal(state["serial"], &serial) != nil {
		return nil, errors.New("the state is not in format 4")
	}
	e := editor{route: newRoute(moves), made: make([]bool, len(moves)), origins: map[string]string{}, byAddr: map[string]*storedResource{}}
	for _, resource := range resources {
		if err := e.place(resource); err != nil {
			return nil, err
		}
	}
	for i, made := range e.made {
		if !made {
			return nil, fmt.Errorf("the state has no %s to move", moves[i].From)
		}
	}
	edited := make([]fields, len(e.resources))
	for i, resource := range e.resources {
		if resource.objects != nil {
			resource.fields["instances"] = encodeJSON(resource.objects)
		}
		edited[i] = resource.fields
	}
	state["resources"] = encodeJSON(edited)
	state["serial"] = json.RawMessage(strconv.FormatUint(serial+1, 10))
	return encodeJSON(state), nil
}

type editor struct {
	route route
	made  []bool
	// origins maps each new address to the old one.
	origins   map[string]string
	byAddr    map[string]*storedResource
	resources []*storedResource
}

// place files each object of a resource under its new address.
func (e *editor) place(resource fields) error {
	whole, objects, err := readResource(resource)
	if err != nil {
		return err
	}
	if len(objects) == 0 {
		e.resources = append(e.resources, &storedResource{fields: resource})
	}
	for _, object := range objects {
		key, ok := storedKey(object["index_key"])
		if !ok {
			return errAddress
		}
		from := whole.WithKey(key)
		to, made := e.route.follow(from, 0)
		for _, i := range made {
			e.made[i] = true
		}
		if other, taken := e.origins[to.String()]; taken && other != from.String() {
			return fmt.Errorf("%s and %s would both be at %s", other, from, to)
		}
		e.origins[to.String()] = from.String()

		delete(object, "index_key")
		if name, ok := to.Key.Name(); ok {
			object["index_key"] = encodeJSON(name)
		} else if index, ok := to.Key.Index(); ok {
			object["index_key"] = encodeJSON(index)
		}
		home := e.home(resource, to)
		home.objects = append(home.objects, object)
		if _, named := to.Key.Name(); named && home.fields["each"] != nil {
			home.fields["each"] = encodeJSON("map") // Terraform 0.12 records the kind of key
		}
	}
	return nil
}

// home returns the entry for the resource that holds to, made from its old entry if need be.
func (e *editor) home(old fields, to addr.Instance) *storedResource {
	address := to.WithKey(addr.Key{}).String()
	if home := e.byAddr[address]; home != nil {
		return home
	}
	home := &storedResource{fields: maps.Clone(old)}
	home.fields["type"], home.fields["name"] = encodeJSON(to.Block.Type), encodeJSON(to.Block.Name)
	delete(home.fields, "module")
	if len(to.Module) > 0 {
		home.fields["module"] = encodeJSON(to.Module.String())
	}
	e.byAddr[address] = home
	e.resources = append(e.resources, home)
	return home
}

func readResource(resource fields) (addr.Instance, []fields, error) {
	text := func(name string) (value string) {
		_ = json.Unmarshal(resource[name], &value) // a missing part makes the address invalid
		return value
	}
	address := "resource." + text("type") + "." + text("name")
	if text("mode") == "data" {
		address = "data." + text("type") + "." + text("name")
	}
	if module := text("module"); module != "" {
		address = module + "." + address
	}
	whole, err := addr.Parse(address)
	if err != nil {
		return whole, nil, err
	}
	var objects []fields
	if json.Unmarshal(resource["instances"], &objects) != nil {
		return whole, nil, fmt.Errorf("the state has no list of instances for %s", whole)
	}
	return whole, objects, nil
}

func encodeJSON[T string | int | fields | []fields](value T) json.RawMessage {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // these types always encode: their raw members came from the decoder
	return text.Bytes()
}
