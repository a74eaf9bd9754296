package wire

import (
	"bytes"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/btokit/btokit/bto/model"
)

// System returns the system prompt with the reply's schema stated in it. Some
// servers ignore a schema, and others enforce one without showing it to the model.
func System(req model.Request) (string, error) {
	if len(req.Schema) == 0 {
		return req.System, nil
	}
	var schema bytes.Buffer
	if err := json.Compact(&schema, req.Schema); err != nil || schema.Bytes()[0] != '{' {
		return "", errors.New("the request's schema is not a JSON object")
	}
	return strings.TrimLeft(req.System+"\n\nReply with JSON alone, following this JSON Schema:\n"+schema.String(), "\n"), nil
}

// ToolSchema returns a tool's schema, or that of a tool with no input.
func ToolSchema(tool model.Tool) json.RawMessage {
	if len(tool.Schema) == 0 {
		return json.RawMessage(`{"type":"object","properties":{}}`)
	}
	return tool.Schema
}

// A Closed is a schema rewritten for constrained decoding, which wants every
// object to forbid the properties that it does not list.
type Closed struct {
	Schema json.RawMessage
	// Open says that an object takes arbitrary keys, and so was not closed.
	Open bool
	// Optional says that a property is not required.
	Optional bool
}

// Close rewrites a valid JSON schema, leaving out the keywords in drop. The
// order of properties is kept: a reason that stands before a score is
// written before it.
func Close(schema json.RawMessage, drop ...string) Closed {
	var c Closed
	c.Schema = c.rewrite(schema, drop)
	return c
}

func (c *Closed) rewrite(schema json.RawMessage, drop []string) json.RawMessage {
	var list []json.RawMessage
	if json.Unmarshal(schema, &list) == nil && list != nil {
		for i := range list {
			list[i] = c.rewrite(list[i], drop)
		}
		joined, _ := json.Marshal(list) // the parts are valid JSON
		return joined
	}
	keywords, ok := members(schema)
	if !ok {
		return schema
	}
	keywords = slices.DeleteFunc(keywords, func(m member) bool { return slices.Contains(drop, m.name) })
	for i, keyword := range keywords {
		switch keyword.name {
		case "items", "prefixItems", "anyOf", "oneOf", "allOf":
			keywords[i].value = c.rewrite(keyword.value, drop)
		case "properties", "$defs", "definitions":
			named, _ := members(keyword.value)
			for j := range named {
				named[j].value = c.rewrite(named[j].value, drop)
			}
			keywords[i].value = named.encode()
		}
	}

	properties, listed := members(keywords.get("properties"))
	var required []string
	_ = json.Unmarshal(keywords.get("required"), &required) // if absent, none is
	c.Optional = c.Optional || slices.ContainsFunc(properties, func(m member) bool { return !slices.Contains(required, m.name) })
	switch additional := keywords.get("additionalProperties"); {
	case string(additional) == "false":
	case additional == nil && listed:
		keywords = append(keywords, member{"additionalProperties", json.RawMessage("false")})
	case additional != nil || bytes.Contains(keywords.get("type"), []byte(`"object"`)):
		c.Open = true
	}
	return keywords.encode()
}

type member struct {
	name  string
	value json.RawMessage
}

// An object is a JSON object in its written order.
type object []member

func members(raw json.RawMessage) (o object, ok bool) {
	decoder := json.NewDecoder(bytes.NewReader(raw))
	if token, err := decoder.Token(); err != nil || token != json.Delim('{') {
		return nil, false
	}
	for decoder.More() {
		var m member
		token, _ := decoder.Token()
		if m.name, ok = token.(string); !ok || decoder.Decode(&m.value) != nil {
			return nil, false
		}
		o = append(o, m)
	}
	return o, true
}

func (o object) get(name string) json.RawMessage {
	if i := slices.IndexFunc(o, func(m member) bool { return m.name == name }); i >= 0 {
		return o[i].value
	}
	return nil
}

func (o object) encode() json.RawMessage {
	parts := make([]string, len(o))
	for i, m := range o {
		name, _ := json.Marshal(m.name) // a string always marshals
		parts[i] = string(name) + ":" + string(m.value)
	}
	return json.RawMessage("{" + strings.Join(parts, ",") + "}")
}
