package approvals

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/hearsay-gateway/hearsay/internal/store"
	"github.com/hearsay-gateway/hearsay/policy"
)

// A Call is a recorded call, laid out for a person.
type Call struct {
	Tool    string         `json:"tool"`
	Verdict policy.Verdict `json:"verdict"`
	// Arguments holds every argument, in the order given.
	Arguments []Argument `json:"arguments"`
	// IsCut says that the record holds only the start of the arguments.
	IsCut    bool            `json:"is_cut,omitzero"`
	Actions  []policy.Ruling `json:"actions"`
	Excerpts []Excerpt       `json:"excerpts,omitempty"`
}

// An Argument has no name where the call's arguments are not a JSON object.
type Argument struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// An Excerpt is the lines of an instruction file around one that names a target.
type Excerpt struct {
	policy.Source
	Digest string `json:"digest"`
	Lines  []Line `json:"lines"`
}

// A Line is a line of a file, counted from 1.
type Line struct {
	Number int    `json:"number"`
	Text   string `json:"text"`
}

// Lines splits a text, whichever line ends it has.
func Lines(text string) []Line {
	var lines []Line
	for line := range strings.Lines(strings.TrimPrefix(text, "\ufeff")) {
		lines = append(lines, Line{len(lines) + 1, strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r")})
	}
	return lines
}

// Grounds lays calls out with the instruction lines behind them. It reads each file once.
type Grounds struct {
	store *store.Store
	files map[string][]Line
}

// NewGrounds is for one page or listing.
func NewGrounds(s *store.Store) *Grounds { return &Grounds{s, map[string][]Line{}} }

// maxExcerpts bounds the excerpts of one call.
const maxExcerpts = 5

// IsContact reports whether a decision is on a program's network request from
// a sandbox. No model made that, and its conversation is the sandbox's run.
func IsContact(d store.Decision) bool {
	// The tool alone does not tell: a model may call one of any name.
	return len(d.Calls) == 1 && d.Calls[0].Tool == policy.ContactTool && d.Model == ""
}

// Calls lays out a decision's calls.
func (g *Grounds) Calls(ctx context.Context, d store.Decision) ([]Call, error) {
	calls := make([]Call, len(d.Calls))
	for i, recorded := range d.Calls {
		call := Call{Tool: recorded.Tool, Verdict: recorded.Verdict, Actions: recorded.Actions, IsCut: strings.HasSuffix(recorded.Arguments, "…")}
		if call.Arguments = argumentsOf(recorded.Arguments); IsContact(d) {
			call.Arguments = []Argument{{"request", recorded.Arguments}}
		}
		for _, r := range recorded.Actions {
			if r.Source == nil || len(call.Excerpts) == maxExcerpts {
				continue
			}
			e, err := g.excerpt(ctx, r, d.Instructions)
			if err != nil {
				return nil, err
			}
			if e.Lines != nil && !slices.ContainsFunc(call.Excerpts, func(other Excerpt) bool { return other.Source == e.Source }) {
				call.Excerpts = append(call.Excerpts, e)
			}
		}
		calls[i] = call
	}
	return calls, nil
}

// argumentsOf leaves nothing out: what is not one plain object is shown as it came.
func argumentsOf(text string) []Argument {
	asItCame := []Argument{{Value: text}}
	if whole := jsontext.Value(text); !whole.IsValid() || whole.Kind() != '{' {
		return asItCame
	}
	decoder := jsontext.NewDecoder(strings.NewReader(text))
	var arguments []Argument
	for _, err := decoder.ReadToken(); decoder.PeekKind() != '}'; {
		name, nameErr := decoder.ReadToken()
		if cmp.Or(err, nameErr) != nil {
			return asItCame
		}
		argument := Argument{Name: name.String()}
		var value jsontext.Value
		if value, err = decoder.ReadValue(); value.Kind() == '"' {
			value, err = jsontext.AppendUnquote(nil, value)
		}
		argument.Value = string(value)
		arguments = append(arguments, argument)
	}
	return arguments
}

const contextLines = 2

// excerpt has no lines where the cited text is not on record. The recorded copy
// may have other blank lines than the one that was cited, and a conversation may
// hold two versions of a file, so the line is the nearest that names the target.
func (g *Grounds) excerpt(ctx context.Context, r policy.Ruling, loaded []store.Loaded) (Excerpt, error) {
	best, distance := Excerpt{}, 0
	names := slices.Concat([]string{r.Action.Target, r.Action.Host, path.Base(r.Action.Target)}, r.Action.Names)
	names = slices.DeleteFunc(names, func(name string) bool { return strings.Trim(name, "./*~") == "" })
	for _, file := range loaded {
		if file.Source != r.Source.Path {
			continue
		}
		lines, known := g.files[file.Digest]
		if !known {
			text, err := g.store.InstructionText(ctx, file.Digest)
			if err != nil {
				return Excerpt{}, err
			}
			lines = Lines(text)
			g.files[file.Digest] = lines
		}
		for i, line := range lines {
			away := max(line.Number-r.Source.Line, r.Source.Line-line.Number)
			if (best.Lines == nil || away < distance) && mentions(line.Text, names) {
				around := lines[max(0, i-contextLines):min(len(lines), i+contextLines+1)]
				best, distance = Excerpt{policy.Source{Path: file.Source, Line: line.Number}, file.Digest, around}, away
			}
		}
	}
	return best, nil
}

func mentions(line string, names []string) bool {
	line = strings.ToLower(line)
	return slices.ContainsFunc(names, func(name string) bool { return strings.Contains(line, strings.ToLower(name)) })
}
