// Package secrets keeps credentials on the machine. It masks them in a prompt,
// spots them in a call that would send them away, and takes them out of logs.
//
// A secret is a string in one of gitleaks' self-identifying formats, or a value
// of a secret file that a tool result shows.
package secrets

import (
	"github.com/hearsay-gateway/hearsay/context/conversation"
	"github.com/hearsay-gateway/hearsay/context/internal/memo"
)

// A Scanner finds the secrets of conversations, and remembers what it found in
// each text. It is safe for concurrent use.
type Scanner struct {
	cache *cache
	clean *memo.Cache[key, bool]
}

// NewScanner returns a Scanner. The formats are loaded when first needed.
func NewScanner() *Scanner {
	return &Scanner{cache: newCache(maxCacheBytes), clean: memo.New[key](maxCacheBytes/8, func(bool) int { return 0 })}
}

// Files says which files are secret. A nil function says that none is.
type Files struct {
	// IsSecret judges a path as it appears in the output of a search or a diff.
	IsSecret func(path string) bool
	// ShowsSecret reports whether a tool result answers a call that shows the
	// content of a secret file.
	ShowsSecret func(t *conversation.Text) bool
}

// Scan finds the secrets in everything but the assistant's texts, to which
// signatures are bound. The masks of a text depend only on it and on the texts
// before it, so appending turns never changes them.
func (s *Scanner) Scan(c *conversation.Conversation, files Files) *Found {
	scan := scan{cache: s.cache, files: files, found: &tally{clean: s.clean}}
	// Tools and the system prompt precede the messages in the model's prompt,
	// wherever the client put them in the body.
	for _, inMessages := range []bool{false, true} {
		for _, text := range c.Texts {
			if text.Role != conversation.RoleAssistant && (text.Message >= 0) == inMessages {
				scan.read(text)
			}
		}
	}
	found := scan.found
	return &Found{open: func() *tally { return found }}
}

// A scan is one pass over a conversation.
type scan struct {
	cache    *cache
	files    Files
	found    *tally
	isSecret map[string]bool
}

func (s *scan) read(text *conversation.Text) {
	known, content := &s.found.known, text.Sum()
	isResult := text.Role == conversation.RoleToolResult
	first := key{content: content, question: formatsInText}
	if isResult {
		first.question = formatsAndFilesInText
	}
	own := s.cache.answer(first, func() *finding { return examine(text.String(), isResult) })
	known.add(own.values)
	for _, file := range own.files {
		if s.secretPath(file.path) {
			known.add(file.values)
		}
	}
	if isResult && s.files.ShowsSecret != nil && s.files.ShowsSecret(text) {
		known.add(s.cache.answer(key{content: content, question: valuesShown}, func() *finding {
			return &finding{values: shownValues(text.String())}
		}).values)
	}
	if known.empty() {
		s.found.mask(text, own.masks)
		return
	}
	masked := s.cache.answer(key{content: content, question: masksOfText, known: known.digest}, func() *finding {
		return &finding{masks: disjoint(own.masks, known.locate(text.String()))}
	})
	s.found.mask(text, masked.masks)
}

func (s *scan) secretPath(path string) bool {
	if s.files.IsSecret == nil {
		return false
	}
	secret, asked := s.isSecret[path]
	if !asked {
		if s.isSecret == nil {
			s.isSecret = map[string]bool{}
		}
		secret = s.files.IsSecret(path)
		s.isSecret[path] = secret
	}
	return secret
}

// examine finds what a text says by itself, whatever the policy.
func examine(text string, isResult bool) *finding {
	found := &finding{masks: findFormats(text, false)}
	for _, mask := range found.masks {
		found.values = append(found.values, formatValues(text, mask)...)
	}
	if isResult {
		found.files = attributedValues(text)
	}
	return found
}
