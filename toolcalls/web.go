package toolcalls

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/hearsay-gateway/hearsay/toolcalls/action"
	"github.com/hearsay-gateway/hearsay/toolcalls/internal/address"
	"github.com/hearsay-gateway/hearsay/toolcalls/internal/jscalls"
)

var urlInText = regexp.MustCompile(`(?i)\b(?:https?|file)://\S+`)

func fetch(r *reading) {
	class := action.Get
	if method := strings.ToUpper(r.args.one("method")); !slices.Contains([]string{"", "GET", "HEAD"}, method) {
		class = action.Send
	}
	if slices.ContainsFunc(r.args.take("body", "data", "json", "headers", "params", "payload"), holdsText) {
		class = action.Send
	}
	urls := r.args.list(slices.Concat(urlKeys, []string{"requests"})...)
	prompts := r.args.take("prompt")
	if urls == nil {
		// Gemini CLI's tool finds its URLs in the prompt.
		for _, prompt := range prompts {
			urls = append(urls, urlInText.FindAllString(r.args.text(prompt, "prompt"), -1)...)
		}
	}
	if urls == nil {
		r.args.fail("it has no url")
	}
	for _, raw := range urls {
		r.add(browsing(address.URL(r.workspace, raw, class)))
	}
}

// searchElsewhere reads an agent's own tool whose query leaves the machine.
func searchElsewhere(r *reading) {
	r.search([]any{r.arguments})
	noEffect(r)
}

func (r *reading) search(queries []any) {
	if queries == nil {
		return
	}
	r.add(action.Action{Kind: action.Kind(r.name), Class: action.Search, Target: r.name})
	if isComputed(queries) {
		r.add(computedText(r.name))
	}
}

// isComputed reports whether any part of a value is filled in when a script runs.
func isComputed(value any) bool {
	switch value := value.(type) {
	case []any:
		return slices.ContainsFunc(value, isComputed)
	case map[string]any:
		return slices.ContainsFunc(slices.Collect(maps.Values(value)), isComputed)
	}
	return value == jscalls.Unknown{}
}

var searchResult = regexp.MustCompile(`^turn\d+[a-z]+\d+$`)

// browse reads Codex's web tool, which opens URLs as well as search results.
func browse(r *reading) {
	r.search(r.args.take("searchquery", "imagequery", "finance", "weather", "sports", "time"))
	r.args.take("responselength")
	for _, item := range r.args.items("open", "click", "find", "screenshot") {
		page := r.args.nested(item)
		for _, reference := range page.required("refid") {
			if !searchResult.MatchString(reference) {
				r.add(browsing(address.URL(r.workspace, reference, action.Get)))
			}
		}
		page.take("pattern")
		page.finish()
	}
}
