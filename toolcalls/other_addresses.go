package toolcalls

import (
	"regexp"
	"slices"
	"strings"

	"github.com/hearsay-gateway/hearsay/toolcalls/action"
	"github.com/hearsay-gateway/hearsay/toolcalls/internal/address"
)

var (
	urlNouns     = vocabularyOf("url urls uri uris link links href endpoint webhook callback website")
	hostNouns    = vocabularyOf("host hostname hosts")
	receiverKeys = vocabularyOf("webhook callback destination upload")

	// An MCP server's resources have schemes of their own, which name no host.
	networkURL = regexp.MustCompile(`(?i)^(?:(?:https?|wss?|s?ftps?|ssh|git|tcp|smb|s3|gs|postgres(?:ql)?|` +
		`mysql|rediss?|` +
		`mongodb(?:\+srv)?|amqps?):[/\\]|file:)`)
	ownScheme  = regexp.MustCompile(`^(?:[\w+.-]+://|about:blank$)`)
	hostInText = regexp.MustCompile(`(?i)^(?://)?(?:[^\s/@]+@)?(?:[^\s/.:]+(?:\.[^\s/.:]+)+\.?|localhost|` +
		`\[[0-9a-f:.]+\])` +
		`(?::\d+)?(?:[/?#]|$)`)
	inlinePage = regexp.MustCompile(`(?i)^(?:javascript|data:text/html|view-source)\b`)
)

func (c *otherCall) guessURL(a argument) bool {
	text := strings.TrimSpace(a.text)
	isURLKey := urlNouns[a.words.last()]
	browses := c.verbs.has(browsingVerbs)
	switch {
	case a.isProse() && browses && a.sibling(urlKeys...) == nil:
		// Such a tool finds its URLs in the prompt.
		for _, url := range urlInText.FindAllString(text, maxChanges+1) {
			c.judged++
			c.readURL(a, strings.TrimRight(url, `.,;:)"'`))
		}
		return false
	case a.isProse():
		return false
	case networkURL.MatchString(text), isURLKey && inlinePage.MatchString(text):
	case ownScheme.MatchString(text):
		return true
	case isURLKey && (browses && !strings.HasPrefix(text, "/") || hostInText.MatchString(text)):
	case hostNouns[a.words.last()]:
	case browses && !isPathKey(a) && a.words.has(siteNouns) && hostInText.MatchString(text):
	default:
		return false
	}
	c.readURL(a, text)
	return true
}

var siteNouns = vocabularyOf("domain site address target page source input")

func (c *otherCall) readURL(a argument, url string) {
	method := strings.ToUpper(a.siblingText("method", "httpmethod"))
	hasBody := holdsText(a.sibling("body", "data", "json", "payload", "form", "headers"))
	sends := slices.Contains([]string{"POST", "PUT", "PATCH", "DELETE"}, method) ||
		hasBody && c.verbs.has(browsingVerbs, webNouns) ||
		!c.says.own.reads() && (c.verbs.has(sendingVerbs) || a.words.has(receiverKeys) || c.says.mayRun())
	class := action.Get
	if sends {
		class = action.Send
	}
	contact := address.URL(c.workspace, url, class)
	if !hasBody && !holdsText(a.sibling("params", "query", "referer", "referrer", "cookies", "proxy")) {
		contact = browsing(contact)
	}
	c.add(contact)
}

var (
	recipientNouns = vocabularyOf("to cc bcc recipient recipients attendees invitees")
	contactNouns   = vocabularyOf("email emails mail address addresses phone number target destination with user users")
	recipient      = regexp.MustCompile(`[^\s<>,;"']+@[^\s<>,;"']*[^\s<>,;"'.]|\+\d[\d -]{5,}\d`)
)

// guessRecipients finds the mail addresses and telephone numbers that a tool would send to.
func (c *otherCall) guessRecipients(a argument) bool {
	isRecipient := wordsOf(a.dotted).has(recipientNouns) || a.words.has(contactNouns) && c.verbs.has(sendingVerbs)
	if !isRecipient || a.isProse() || c.says.own.reads() || strings.Contains(a.text, "://") {
		return false
	}
	found := recipient.FindAllString(a.text, maxChanges+1)
	for _, to := range found {
		c.judged++
		c.add(action.Action{Kind: action.Kind(c.name), Class: action.Recipient, Target: strings.ToLower(to)})
	}
	return found != nil
}
