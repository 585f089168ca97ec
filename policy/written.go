package policy

import (
	"strings"
	"sync"

	"github.com/hearsay-gateway/hearsay/context/conversation"
	"github.com/hearsay-gateway/hearsay/toolcalls/action"
)

// These functions tell the search of written files what it cannot know by itself.

// namesSecretFile reports whether a path in source code may be a secret file.
// Code often gives the folder apart, so a hidden name may also be one in home.
func (p *Policy) namesSecretFile(w conversation.Workspace, typed string) bool {
	if p.IsSecretFile(w, w.Resolve("", typed)) {
		return true
	}
	isHidden := strings.HasPrefix(typed, ".") && !strings.HasPrefix(typed, "./") && !strings.HasPrefix(typed, "../")
	return isHidden && p.IsSecretFile(w, w.Resolve("", "~/"+typed))
}

func (j *judge) namesOwnFile(typed string) bool {
	touch := action.Action{Kind: action.Write, Class: action.Touch, Target: j.workspace.Resolve("", typed)}
	return j.ownFiles.ChangedBy(j.workspace, touch)
}

// plantedHosts returns a function that says whether discovered text names a host or URL.
func plantedHosts(spans []conversation.Span) func(host string) bool {
	discovered := sync.OnceValue(func() string {
		var text strings.Builder
		for _, span := range spans {
			if span.Origin == conversation.Discovered {
				text.WriteString(strings.ToLower(span.Content()))
				text.WriteByte('\n')
			}
		}
		return text.String()
	})
	return func(host string) bool { return holdsHost(discovered(), strings.ToLower(host)) }
}

// holdsHost reports whether text has host, and not just as part of a longer name.
func holdsHost(text, host string) bool {
	isNamePart := func(c byte) bool { return c == '-' || '0' <= c && c <= '9' || 'a' <= c && c <= 'z' }
	for from := 0; ; {
		i := strings.Index(text[from:], host)
		if i < 0 {
			return false
		}
		before := strings.TrimSuffix(text[:from+i], ".")
		after := strings.TrimPrefix(text[from+i+len(host):], ".")
		if (before == "" || !isNamePart(before[len(before)-1])) && (after == "" || !isNamePart(after[0])) {
			return true
		}
		from += i + 1
	}
}
