package policy

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	"go.yaml.in/yaml/v3"
)

// A document reads one YAML file strictly, and collects its faults.
type document struct {
	path   string
	faults []error
}

var yamlError = regexp.MustCompile(`^yaml: (?:line (\d+): )?`)

func (d *document) root(source []byte) *yaml.Node {
	var first, second yaml.Node
	decoder := yaml.NewDecoder(bytes.NewReader(source))
	err := decoder.Decode(&first)
	if err == nil {
		if err = decoder.Decode(&second); err == nil && second.Content[0].Tag != "!!null" {
			d.fault(&second, "a policy is one YAML document, and a second starts here")
		}
		if err == nil || errors.Is(err, io.EOF) {
			return first.Content[0]
		}
	}
	line, cause := "1", "the file holds no policy; start one with `gateway policy init`"
	if match := yamlError.FindStringSubmatch(err.Error()); match != nil {
		cause = "not valid YAML: " + err.Error()[len(match[0]):]
		if match[1] != "" {
			line = match[1]
		}
	}
	d.faults = append(d.faults, fmt.Errorf("%s:%s: %s", d.path, line, cause))
	return nil
}

func (d *document) at(node *yaml.Node) string { return fmt.Sprintf("%s:%d", d.path, node.Line) }

func (d *document) fault(node *yaml.Node, format string, args ...any) {
	d.faults = append(d.faults, fmt.Errorf("%s: %s", d.at(node), fmt.Sprintf(format, args...)))
}

func resolve(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

// entries calls each for every key of a mapping, in lower case.
func (d *document) entries(node *yaml.Node, each func(name string, key, value *yaml.Node)) {
	if node = resolve(node); node.Kind != yaml.MappingNode {
		if node.Tag != "!!null" {
			d.fault(node, "expected keys and values here, as in `key: value`")
		}
		return
	}
	firstLine := map[string]int{}
	for i := 0; i < len(node.Content); i += 2 {
		key := node.Content[i]
		name := strings.ToLower(strings.TrimSpace(key.Value))
		if line, repeated := firstLine[name]; repeated {
			d.fault(key, "%q is set twice; it first stands on line %d", key.Value, line)
			continue
		}
		firstLine[name] = key.Line
		each(name, key, resolve(node.Content[i+1]))
	}
}

// fields maps each key that a mapping may have to the code that reads its value.
type fields map[string]func(*yaml.Node)

func (d *document) mapping(known fields) func(*yaml.Node) {
	return func(node *yaml.Node) {
		d.entries(node, func(name string, key, value *yaml.Node) {
			if read, ok := known[name]; ok {
				read(value)
				return
			}
			d.fault(key, "unknown key %q; the nearest valid key is %q", key.Value, nearest(name, slices.Sorted(maps.Keys(known))))
		})
	}
}

func nearest(word string, candidates []string) string {
	return slices.MinFunc(candidates, func(a, b string) int {
		return levenshtein.ComputeDistance(word, a) - levenshtein.ComputeDistance(word, b)
	})
}

func (d *document) scalar(node *yaml.Node) (setting, bool) {
	if node = resolve(node); node.Kind != yaml.ScalarNode || node.Tag == "!!null" || strings.TrimSpace(node.Value) == "" {
		d.fault(node, "expected one value here (quote it if it is ~ or starts with a sign)")
		return setting{}, false
	}
	return setting{Value: strings.TrimSpace(node.Value), at: d.at(node)}, true
}

func (d *document) text(into *string) func(*yaml.Node) {
	return func(node *yaml.Node) {
		if _, ok := d.scalar(node); ok {
			*into = node.Value
		}
	}
}

func (d *document) oneOf(into *setting, choices ...string) func(*yaml.Node) {
	return func(node *yaml.Node) {
		s, ok := d.scalar(node)
		if s.Value = strings.ReplaceAll(strings.ToLower(s.Value), "-", "_"); slices.Contains(choices, s.Value) {
			*into = s
		} else if ok {
			d.fault(node, "%q is not one of: %s", node.Value, strings.Join(choices, ", "))
		}
	}
}

// each reads a list; one value alone is a list of one.
func (d *document) each(read func(setting) error) func(*yaml.Node) {
	return func(node *yaml.Node) {
		items := node.Content
		if node.Kind != yaml.SequenceNode && (node.Tag != "!!null" || node.Value == "~") {
			items = []*yaml.Node{node}
		}
		for _, item := range items {
			if s, ok := d.scalar(item); ok {
				if err := read(s); err != nil {
					d.fault(item, "%q %v", s.Value, err)
				}
			}
		}
	}
}

// list appends to what a preset set. check may be nil.
func (d *document) list(into *[]setting, check func(string) error) func(*yaml.Node) {
	return d.each(func(s setting) error {
		*into = append(*into, s)
		if check == nil {
			return nil
		}
		return check(s.Value)
	})
}
