// Package display makes text from prompts and calls safe to show.
package display

import (
	"strconv"
	"strings"
	"unicode"
)

// Visible spells out control, bidirectional and other invisible characters, so
// that text stays on its line and cannot steer a terminal.
func Visible(text string) string {
	var shown strings.Builder
	for _, r := range text {
		if unicode.IsGraphic(r) && !unicode.Is(unicode.Other_Default_Ignorable_Code_Point, r) && !unicode.Is(unicode.Variation_Selector, r) {
			shown.WriteRune(r)
		} else {
			shown.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		}
	}
	return shown.String()
}

// Cut shortens text to at most size bytes and an ellipsis.
func Cut(text string, size int) string {
	if len(text) <= size {
		return text
	}
	return strings.ToValidUTF8(text[:size], "") + "…"
}
