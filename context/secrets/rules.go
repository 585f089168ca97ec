package secrets

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/pelletier/go-toml/v2"
	gitleaks "github.com/zricethezav/gitleaks/v8/config"
)

// Only the text of gitleaks' configuration is used. Its own loader compiles
// every rule at once, and its detector links far more modules.
type ruleFile struct {
	Allowlist allowlist
	Rules     []*rule
}

type allowlist struct {
	Regexes   []string
	StopWords []string
}

// A rule describes one format. Its patterns are compiled when first needed.
type rule struct {
	ID         string
	Regex      string
	Path       string
	Entropy    float64
	Keywords   []string
	Allowlists []allowlist

	bounded, unbounded func() *regexp.Regexp
	isExample          func(secret string) bool
}

// Pieces that gitleaks' generator puts in its patterns.
const (
	// A name, this operator, then any random string: a hash or a UUID would do.
	assignmentOperator = `(?:=|>|:{1,3}=`
	// This end misses a token before "&", "," or "<".
	tokenEnd = `(?:[\x60'"\s;]|\\[nr]|$)`
)

const (
	minKeywordBytes = 3
	privateKeyID    = "private-key"
)

// keywordChanges replaces keywords that ordinary text is full of. With no
// replacement, the format behind the keyword is not looked for.
var keywordChanges = map[string][]string{
	"curl": nil, // any header or user:password, sample or not
	"eaaa": nil, // runs of zeros in base64
	"s.":   nil, // a field with a name of 24 characters
	"sk":   nil, // an identifier, and two letters before any hash
	"ey":   {".ey"},
	"q~":   {"0q~", "1q~", "2q~", "3q~", "4q~", "5q~", "6q~", "7q~", "8q~", "9q~"},
}

// keywords leads from each lower-case keyword to the rules that it calls for.
var keywords = sync.OnceValue(func() *index[[]*rule] {
	var file ruleFile
	if err := toml.Unmarshal([]byte(gitleaks.DefaultConfig), &file); err != nil {
		panic("secrets: the rules compiled into gitleaks do not parse: " + err.Error())
	}
	byKeyword := map[string][]*rule{}
	ownKey := &rule{ID: "hearsay-key", Regex: `\b(hs(?:k_[a-z]{12}|[lsp])_[a-z2-7]{26})\b`, Keywords: []string{"hsk_", "hsl_", "hss_", "hsp_"}}
	for _, r := range append(file.Rules, ownKey) {
		if r.Regex == "" || r.Path != "" || strings.Contains(r.Regex, assignmentOperator) {
			continue
		}
		r.prepare(file.Allowlist)
		for _, keyword := range r.Keywords {
			byKeyword[keyword] = append(byKeyword[keyword], r)
		}
	}
	all := newIndex[[]*rule](minKeywordBytes)
	for keyword, rules := range byKeyword {
		all.add(keyword, rules)
	}
	return all
})

func (r *rule) prepare(global allowlist) {
	var kept []string
	for _, keyword := range r.Keywords {
		if changed, ok := keywordChanges[keyword]; ok {
			kept = append(kept, changed...)
		} else {
			kept = append(kept, keyword)
		}
	}
	r.Keywords = kept
	r.bounded = compileLater(strings.ReplaceAll(r.Regex, tokenEnd, `(?:[^\w-]|$)`))
	r.unbounded = compileLater(strings.NewReplacer(tokenEnd, "", `\b`, "").Replace(r.Regex))

	examples := slices.Clone(global.Regexes)
	for _, list := range r.Allowlists {
		examples = append(examples, list.Regexes...)
	}
	for _, word := range global.StopWords {
		examples = append(examples, "(?i)"+regexp.QuoteMeta(word))
	}
	example := compileLater("(?:" + strings.Join(examples, ")|(?:") + ")")
	r.isExample = func(secret string) bool { return example().MatchString(secret) }
}

func compileLater(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}
