// Package statement tells a database statement that only reads from any other.
// It knows no dialect, so what dialects read differently does not count as a read.
package statement

import (
	"regexp"
	"strings"
)

var (
	opening = regexp.MustCompile(`(?is)^(?:\s|\(|--[^\n]*\n|/\*.*?\*/)*(?:` +
		`select\s.*\bfrom\s|select\s+\w+\(|with\s+\S+\s+as\s*\(|insert\s+into\s|replace\s+into\s|merge\s+into\s|` +
		`update\s+\S+\s+set\s|delete\s+from\s|truncate\s+(?:table\s+)?\S+\s*(?:;|cascade|$)|grant\s.*\son\s.*\sto\s|` +
		`(?:drop|alter|create)\s+(?:table|database|schema|index|view|user|role|function)\s|copy\s.*\s(?:to|` +
		`from)\s+(?:'|program)|` +
		`mutation\s*\w*\s*[({]|db\.\S*\b(?:drop|delete|remove|update|insert|replace|bulk|findOneAnd)\w*\()`)

	// inert matches strings, quoted names and comments. One that runs over a line's end is left in place.
	inert = regexp.MustCompile(`'[^'\n]*'|"[^"\n]*"|` + "`[^`'\\n]*`" + `|--[ \t][^\r\n]*|/\*[^*!/][^*]*\*/`)
	// ambiguous matches what makes dialects disagree on where a string ends.
	ambiguous = regexp.MustCompile(`\\['"]|\$\w*\$|\[[^\]]*'|(?i:\bq')`)

	reading = regexp.MustCompile(`(?i)^[\s(]*(?:select|with|show|explain|describe|desc|values|table|match|` +
		`query|\{|pragma\s+\w+_(?:info|list))`)
	changing = regexp.MustCompile(`(?i)\b(?:insert|update|delete|merge|drop|alter|create|truncate|grant|revoke|` +
		`into|copy|` +
		`call|exec|execute|set|remove|attach|vacuum|shutdown|mutation)\b`)
	// reaching matches the functions that open files, contact hosts or change the server.
	reaching = regexp.MustCompile(`(?i)\b(?:pg_(?:read|ls|stat_file|file|terminate|cancel|reload|drop|` +
		`create)\w*|lo_\w+|dblink\w*|` +
		`set_config|setval|nextval|load_\w+|read_\w+|readfile|writefile|file|url|s3|remote|http\w*|openrowset|` +
		`xp_\w+|sys_e\w+|` +
		`query_to_xml\w*|(?:delete|drop|remove|purge|truncate|reset|update|insert|create)_\w+)["` + "`" + `]?\s*\(|` +
		`\b(?:from|join)\s+(?:'|"[^"]*[/.])`)
)

// Resembles reports whether text starts as a statement does, and not as a sentence.
func Resembles(text string) bool { return opening.MatchString(text) }

// OnlyReads reports whether every statement in text reads, and reads the database alone.
func OnlyReads(text string) bool {
	if ambiguous.MatchString(text) || reaching.MatchString(text) {
		return false
	}
	bare := inert.ReplaceAllString(text, " ")
	if strings.ContainsAny(bare, "'\"`") || strings.Contains(bare, "/*") {
		return false
	}
	if changing.MatchString(bare) || reaching.MatchString(bare) {
		return false
	}
	for one := range strings.SplitSeq(bare, ";") {
		if strings.TrimSpace(one) != "" && !reading.MatchString(one) {
			return false
		}
	}
	return true
}

// Tidy puts a statement on one line, without its closing semicolon.
func Tidy(text string) string {
	return strings.TrimRight(strings.Join(strings.Fields(text), " "), "; ")
}
