package toolcalls

import (
	"regexp"
	"slices"
	"strings"

	"github.com/hearsay-gateway/hearsay/toolcalls/action"
	"github.com/hearsay-gateway/hearsay/toolcalls/internal/address"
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
		r.add(address.URL(r.workspace, raw, class))
	}
}

var searchResult = regexp.MustCompile(`^turn\d+[a-z]+\d+$`)

// browse reads Codex's web tool, which opens URLs as well as search results.
func browse(r *reading) {
	for _, item := range r.args.items("open", "click", "find", "screenshot") {
		page := r.args.nested(item)
		for _, reference := range page.required("refid") {
			if !searchResult.MatchString(reference) {
				r.add(address.URL(r.workspace, reference, action.Get))
			}
		}
		page.take("pattern")
		page.finish()
	}
}
