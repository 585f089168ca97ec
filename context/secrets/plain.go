package secrets

import (
	"regexp"
	"strings"
)

// A learned value is masked wherever it shows, so learning "production" or
// "localhost" would wreck the rest of the conversation. This file tells such
// settings from the secrets beside them.

const (
	minWordBytes   = 8  // for a credential of letters alone
	minNumberBytes = 12 // for a credential of digits alone
	minOpaqueBytes = 16 // for a value whose name says nothing
	maxNameBytes   = 96
)

type nameClass uint8

const (
	otherName nameClass = iota
	credentialName
	settingName
)

var (
	credentialWord = regexp.MustCompile(`(?:pass(?:word|wd|phrase|code)?|pwd|^pw|secret|token|key|auth|authorization|credential|creds|salt|pepper|signature|^sig|^pin|^pat|cookie)s?\d*$`)
	settingWords   = wordSet(`addr address algorithm bucket command database db description dir directory domain driver
		email endpoint env environment file format header host hostname image issuer length level locale method mode model name
		namespace options opts origin origins path port prefix project provider queue region schema scope scopes table
		timeout timezone title topic ttl type tz uri url user username version zone`)
	// Words that stand in for a credential in a development set-up.
	stockValues = wordSet(`changeit changeme change-me change_me database default development disabled example
		localhost optional password placeholder postgres postgresql production rabbitmq redacted replace-me replace_me
		required undefined username`)

	standIn = regexp.MustCompile(`^(?:\$\{.*\}|\$\(.*\)|\$[A-Z_][A-Z0-9_]*|\$[a-z_]+|%\w+%|\{\{.*\}\}|<.*>|(?i:your)[-_ ].*|.*EXAMPLE(?:KEY)?|(?:[a-z]+[-_])*[xX*.]+)$`)
	code    = regexp.MustCompile(`^(?:(?:await |new )?[A-Za-z_][A-Za-z_.]*[(\[].*[)\]][;,]?|(?:process\.env|os\.environ)\b.*)$`)
	number  = regexp.MustCompile(`^[-+v^~]?\d[\d.,:_ TZ+-]*(?:ms|s|m|h|d|[kKmMgG]i?[bB]?)?$`)
	urlLike = regexp.MustCompile(`^[A-Za-z][\w+.:-]*://`)
	rooted  = regexp.MustCompile(`^(?:(?:~|\.{0,2})/[\w./@~ -]*|[A-Za-z]:[\\/].*|[\w./-]+\.(?:pem|key|json|crt|p12|pfx|txt|ya?ml))$`)
	// A host, a mail address, a dotted name or a relative path, or a list of them.
	address = regexp.MustCompile(`^(?:(?:[\w+./-]+@)?(?:[\w/-]+\.)+[A-Za-z]{2,12}(?::\d+)?,?|localhost(?::\d+)?,?|[\d.]+(?::\d+)?,)+$`)
	uuid    = regexp.MustCompile(`^[[:xdigit:]]{8}(?:-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}$`)

	letterBytes       = newByteSet(upperCase + lowerCase)
	decimalBytes      = newByteSet(decimals)
	alphanumericBytes = newByteSet(alphanumerics)
	nameWord          = regexp.MustCompile(`[A-Z]?[a-z]+\d*|[A-Z]+\d*`)
)

func wordSet(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}

// shortName cuts a long name, which is read again for each of its values, down
// to a word that classify takes in the same way.
func shortName(name string) string {
	if len(name) <= maxNameBytes {
		return name
	}
	return [...]string{otherName: "value", credentialName: "secret", settingName: "name"}[classify(name)]
}

// classify goes by the last word that says something: SECRET_KEY_BASE is a
// credential, and TOKEN_URL a setting.
func classify(name string) nameClass {
	class := otherName
	for _, word := range nameWord.FindAllString(name, -1) {
		switch word = strings.ToLower(word); {
		case credentialWord.MatchString(word):
			class = credentialName
		case settingWords[word] && (class != credentialName || !qualifiers[word]):
			class = settingName
		}
	}
	return class
}

// qualifiers say whose credential it is when they follow one, as in PASSWORD_DB.
var qualifiers = wordSet(`database db project user`)

// maybeSecret reports whether a value of a secret file is worth masking.
// byEquals says that it was written NAME=value, which prose and the agents'
// wrappers do not do by chance.
func maybeSecret(name, text string, byEquals bool) bool {
	if len(text) < minValueBytes {
		return false
	}
	random, class := looksRandom(text), classify(name)
	spaced := strings.ContainsAny(text, " \t\n")
	switch class {
	case credentialName:
		if decimalBytes.holdsAll(text) {
			return len(text) >= minNumberBytes
		}
		return (len(text) >= minWordBytes || !letterBytes.holdsAll(text)) && !isPlain(text, random)
	case otherName:
		random = random || byEquals && (len(text) >= minOpaqueBytes || looksLikePassword(text))
	case settingName:
		random = random && len(text) >= minOpaqueBytes
	}
	return random && !spaced && !isPlain(text, looksRandom(text)) && !address.MatchString(text)
}

func isPlain(text string, random bool) bool {
	// One base64 string in 64 starts with a slash.
	if random && len(text) >= minDigestBytes && base64Bytes.holdsAll(text) {
		return standIn.MatchString(text)
	}
	return stockValues[strings.ToLower(text)] || strings.Contains(text, placeholderMark) ||
		strings.Trim(text, text[:1]) == "" || standIn.MatchString(text) || code.MatchString(text) ||
		number.MatchString(text) && !uuid.MatchString(text) || urlLike.MatchString(text) || rooted.MatchString(text)
}

func looksLikePassword(text string) bool {
	return strings.ContainsAny(text, "!@#$%^&*") && strings.ContainsAny(text, decimals) && strings.ContainsAny(text, lowerCase)
}

// looksRandom reports whether text has a part that nobody would type as a word:
// one that keeps changing between digits, capitals and small letters.
func looksRandom(text string) bool {
	for at := 0; at < len(text); at++ {
		end := alphanumericBytes.skip(text, at)
		if isRandomWord(text[at:end]) {
			return true
		}
		at = end
	}
	return len(text) == 36 && uuid.MatchString(text)
}

func isRandomWord(word string) bool {
	if len(word) < minWordBytes {
		return false
	}
	digitChanges, humps := 0, 0
	for i := 1; i < len(word); i++ {
		if isDigit(word[i-1]) != isDigit(word[i]) {
			digitChanges++
		} else if isLower(word[i-1]) && isUpper(word[i]) {
			humps++
		}
	}
	return digitChanges >= 3 || digitChanges+humps >= 3 && (digitChanges+humps)*6 > len(word) ||
		len(word) >= 32 && !decimalBytes.holdsAll(word) && entropy(word) > 4.2
}
