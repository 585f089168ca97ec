package secrets

import "strings"

// A place is a stretch of a text where a credential would stand. What stands
// there may just as well be code or a sample: see isCredential and isWorthHiding.
type place struct {
	start, end int
	name       string
	promise    promise
	form       form
	quoted     bool
}

// A form is the syntax that makes a place.
type form uint8

const (
	// asSetting is NAME=value, as in a shell, an ini file or a query.
	asSetting form = iota
	// asExpression is name = value or name: value, which source code has too.
	asExpression
	// asArgument is a place in a command, a header or a URL.
	asArgument
	// asOption is the word after an option such as --token.
	asOption
	// asURLUser is the user of a URL, which may be a token.
	asURLUser
)

const (
	// wordBreak joins the words of a parsed command, so that they can be read as one line and split again.
	wordBreak = " \x1f"
	// maxLookBack bounds the search for what stands before a name.
	maxLookBack = 256
)

var (
	nameBytes  = newByteSet(alphanumerics + "_.-")
	blankBytes = newByteSet(" \t\x1f")
	quoteBytes = newByteSet("\"'`")
	// A value without quotes holds nothing that a shell acts on, so that hiding
	// it hides no command from whoever approves.
	bareValueBytes = allBytesBut(" \t\r\n\x1f\x1b\"'`\\;&|<>()")
	authorityBytes = allBytesBut(" \t\r\n\x1f\"'`\\<>|/?#")
	userBytes      = allBytesBut(" \t\r\n\x1f\"'`\\<>|@")
)

// places finds the places of a text, in time linear in its length.
func places(text string) []place {
	found := commandPlaces(text)
	for at := 0; at < len(text); at++ {
		var next []place
		switch {
		case text[at] == ':' && strings.HasPrefix(text[at:], "://"):
			next = urlPlaces(text, at+len("://"))
		case text[at] == ':' || text[at] == '=':
			next = assignedPlaces(text, at)
		case text[at] == '>':
			next = elementPlaces(text, at)
		}
		found = append(found, next...)
		// An expression may be code with further places in it, and so may a long value.
		if len(next) > 0 && next[len(next)-1].end-at > maxLookBack {
			at = next[len(next)-1].end - 1
		}
	}
	return found
}

// urlPlaces reads USER:PASSWORD@ at the start of a URL's authority.
func urlPlaces(text string, from int) []place {
	authority := text[from:authorityBytes.skip(text, from)]
	size := strings.LastIndexByte(authority, '@')
	if _, port, hasColon := strings.Cut(authority, ":"); size < 0 && hasColon && !startsWithPort(port) {
		// People leave a slash or a hash in a password unescaped.
		near := text[:min(len(text), from+maxLookBack)]
		if end := userBytes.skip(near, from); end < len(near) && near[end] == '@' {
			size = end - from
		}
	}
	if size <= 0 {
		return nil
	}
	return userPlaces(text, from, from+size, "url")
}

func startsWithPort(text string) bool {
	digits := decimalBytes.skip(text, 0)
	return digits == len(text) || !alphanumericBytes[text[digits]]
}

// userPlaces reads USER:PASSWORD, or a user alone.
func userPlaces(text string, start, end int, where string) []place {
	user, password, hasPassword := strings.Cut(text[start:end], ":")
	found := []place{{start: start, end: start + len(user), name: where + "-token", promise: isToken, form: asURLUser}}
	if hasPassword {
		// Beside a password, only a user that looks like a token is one.
		found[0].promise = mayBeCredential
		found = append(found, place{
			start: end - len(password), end: end, name: where + "-password", promise: isPassword, form: asArgument,
		})
	}
	return found
}

// assignedPlaces reads the name and the value around the ":" or "=" at sign.
func assignedPlaces(text string, sign int) []place {
	name, nameStart := nameBefore(text, sign)
	isCookie := strings.HasSuffix(lowerASCII(name), "cookie") && text[sign] == ':'
	promise := promiseOf(name)
	// A test runner prints PASS: before a test's name.
	isVerdict := text[sign] == ':' && (name == "PASS" || name == "Pass")
	if promise == noPromise && !isCookie || isVerdict {
		return nil
	}
	after := sign + 1
	switch operator := text[sign:min(len(text), sign+2)]; operator {
	case "==", "::":
		return nil
	case ":=", "=>", ":-":
		after++
	}
	from := blankBytes.skip(text, after)
	isTight := from == after && nameStart+len(name) == sign
	switch {
	case isCookie:
		return cookiePlaces(text, from)
	case strings.HasSuffix(lowerASCII(name), "authorization"):
		return authorizationPlaces(text, nameStart, from)
	case isTight && text[sign] == ':' && !isTightColon(text, name, nameStart, after-sign):
		return nil
	case text[sign] == '=' && nameStart+len(name) == sign && from > after && !isLineEnd(text, valueAt(text, nameStart, from).end):
		// In "TOKEN= make test" the variable is empty.
		return nil
	}
	value := valueAt(text, nameStart, from)
	value.name, value.promise, value.form = name, promise, asExpression
	if isTight || isHeaderName(name) {
		value.form = asSetting
	}
	if !value.quoted {
		value.end = value.start + len(strings.TrimRight(text[value.start:value.end], ",}]"))
	}
	return []place{value}
}

// isTightColon tells X-Api-Key:VALUE, ${TOKEN:-VALUE} and password:"VALUE" from
// a path before a line number, an image's tag and a placeholder.
func isTightColon(text, name string, nameStart, operatorSize int) bool {
	next := nameStart + len(name) + operatorSize
	if nameStart > 0 && strings.IndexByte(":/", text[nameStart-1]) >= 0 || next == len(text) {
		return false
	}
	return operatorSize > 1 || isHeaderName(name) || quoteBytes[text[next]] || strings.EqualFold(name, "password")
}

func isHeaderName(name string) bool {
	return strings.Contains(name, "-") && !strings.Contains(name, ".") && (isUpper(name[0]) || strings.HasPrefix(name, "x-"))
}

func isLineEnd(text string, at int) bool {
	at = blankBytes.skip(text, at)
	return at == len(text) || text[at] == '\r' || text[at] == '\n'
}

// nameBefore finds the name in `name =`, `"name":` and `env["name"] =`.
func nameBefore(text string, sign int) (name string, start int) {
	end := blankBytes.skipBack(text, sign)
	end = nameClosers.skipBack(text, end)
	start = nameBytes.skipBack(text, end)
	return text[start:end], start
}

var nameClosers = newByteSet(`"'\]`)

// valueAt reads the value that starts at from. opened is where its name starts.
func valueAt(text string, opened, from int) place {
	quoteAt := from
	for quoteAt < len(text) && text[quoteAt] == '\\' {
		quoteAt++
	}
	if quoteAt == len(text) || text[quoteAt] != '"' && text[quoteAt] != '\'' {
		return place{start: from, end: bareValueBytes.skip(text, from)}
	}
	quote, start := text[from:quoteAt+1], quoteAt+1
	if size := quotedSize(text[start:], quote); size >= 0 && !isInQuotes(text, opened, from, quote) {
		return place{start: start, end: start + size, quoted: true}
	}
	return place{start: start, end: bareValueBytes.skip(text, start)}
}

// quotedSize is the length of text up to the closing quote. It is negative if
// the line has none, or if a shell would run something before it.
func quotedSize(text, quote string) int {
	for at := 0; at < len(text) && text[at] != '\n' && text[at] != '\x1f'; at++ {
		switch {
		case strings.HasPrefix(text[at:], quote):
			return at
		case quote == "'":
		case text[at] == '`' || strings.HasPrefix(text[at:], "$("):
			return -1
		case text[at] == '\\':
			at++
		}
	}
	return -1
}

// isInQuotes reports whether the quote at from closes a string, as in echo 'password='.
func isInQuotes(text string, opened, from int, quote string) bool {
	before := text[max(0, opened-maxLookBack):from]
	before = before[strings.LastIndexByte(before, '\n')+1:]
	next := from + len(quote)
	return strings.Count(before, quote)%2 == 1 && (next == len(text) || !alphanumericBytes[text[next]])
}

var authorizationSchemes = wordSet(`apikey api-key basic bearer bot digest key negotiate ntlm oauth sso-key ssws token`)

// authorizationPlaces reads a header's value, which may have a scheme before it.
func authorizationPlaces(text string, opened, from int) []place {
	first := valueAt(text, opened, from)
	schemeEnd := nameBytes.skip(text, first.start)
	start := blankBytes.skip(text, schemeEnd)
	scheme := text[first.start:schemeEnd]
	isScheme := authorizationSchemes[lowerASCII(scheme)] || len(scheme) < minTokenBytes && !strings.ContainsAny(scheme, decimals)
	found := place{start: start, name: "authorization", promise: isToken, form: asArgument}
	if start == schemeEnd || !isScheme {
		found.start, found.form, found.quoted = first.start, asExpression, first.quoted
	}
	found.end = bareValueBytes.skip(text, found.start)
	return []place{found}
}

var cookieAttributes = wordSet(`domain expires max-age path priority samesite`)

// cookiePlaces reads "name=value; name=value".
func cookiePlaces(text string, from int) []place {
	var found []place
	at := nameClosers.skip(text, from)
	for {
		nameEnd := nameBytes.skip(text, at)
		if nameEnd == at || !strings.HasPrefix(text[nameEnd:], "=") {
			break
		}
		end := bareValueBytes.skip(text, nameEnd+1)
		if !cookieAttributes[lowerASCII(text[at:nameEnd])] {
			found = append(found, place{start: nameEnd + 1, end: end, name: "cookie", promise: mayBeCredential, form: asArgument})
		}
		if !strings.HasPrefix(text[end:], ";") {
			break
		}
		at = blankBytes.skip(text, end+1)
	}
	if len(found) == 0 {
		whole := place{start: at, end: bareValueBytes.skip(text, at), name: "cookie", promise: mayBeCredential, form: asExpression}
		return []place{whole}
	}
	return found
}

// elementPlaces reads <password>VALUE</password>, whose first ">" is at sign.
func elementPlaces(text string, sign int) []place {
	start := nameBytes.skipBack(text, sign)
	if start == 0 || text[start-1] != '<' {
		return nil
	}
	name := text[start:sign]
	size := strings.IndexByte(text[sign:], '<')
	if size < 0 || !strings.HasPrefix(text[sign+size:], "</"+name+">") || promiseOf(name) == noPromise {
		return nil
	}
	return []place{{start: sign + 1, end: sign + size, name: name, promise: promiseOf(name), form: asExpression, quoted: true}}
}
