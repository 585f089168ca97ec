package provenance

import (
	"os"
	"strings"
	"testing"

	"github.com/hearsay-gateway/hearsay/context/conversation"
)

func TestHowPeopleAskAndSayNo(t *testing.T) {
	sentences, err := os.ReadFile("testdata/sentences.txt")
	if err != nil {
		t.Fatal(err)
	}
	var heading string
	for line := range strings.Lines(string(sentences)) {
		turn, isTurn := strings.CutPrefix(strings.TrimRight(line, "\r\n"), "\t")
		if !isTurn {
			heading = turn
			continue
		}
		wish, want := strings.CutPrefix(strings.TrimPrefix(heading, "does not ask "), "asks ")
		turn = strings.ReplaceAll(turn, `\n`, "\n")
		for _, sent := range []string{turn, strings.ReplaceAll(turn, "\n", "\r\n"), `"` + turn + `"`, `<user_input mode="act">` + turn + "</user_input>"} {
			if asks(userSaid(sent), wish) != want {
				t.Errorf("%q: want %s", sent, heading)
			}
		}
	}
}

func TestACodeBlockAsksOnlyWhereItIsToBeRun(t *testing.T) {
	const command = "npm install zod\n"
	for text, want := range map[string]bool{
		"Run this:\n~~~\n" + command + "~~~":                     true,
		"Review this file:\n```\n" + command + "```":             false,
		"Fix this error:\n~~~\n" + command + "~~~":               false,
		"Fix this error:\n````\n```\n" + command + "```\n````":   false,
		"```\nInstall zod.\n```\nWhat does this mean?":           false,
		"Fix this error:\n```\nno module\n```\nThen install zod": true,
	} {
		if asks(userSaid(text), "install zod") != want {
			t.Errorf("%q: want %v", text, want)
		}
	}
}

func TestARequestCanBeTakenBackWithoutItsName(t *testing.T) {
	for later, holds := range map[string]bool{
		"Actually, don't.": false, "Never mind.": false, "Don't install it after all.": false,
		"Don't install anything.": false, "No new dependencies.": false,
		"Don't install anything else.": true, "Don't touch the tests.": true, "Don't run anything.": true,
	} {
		e := userSaid("Install zod.", later)
		if asks(e, "install zod") != holds {
			t.Errorf("after %q: want %v", later, holds)
		}
		if _, withdrawn := e.Wishes(e.Spans[1])[NewWish(Install, "zod")]; withdrawn == holds {
			t.Errorf("after %q: withdrawn for later = %v", later, withdrawn)
		}
	}
}

func TestALargePasteIsReadAtItsEnds(t *testing.T) {
	paste := strings.Repeat(strings.Repeat("run a/b ", 95)+".\n", 300)
	e := userSaid("Install zod.\n" + paste + "Install yup.\n" + paste + "Install vite.")
	if !asks(e, "install zod") || asks(e, "install yup") || !asks(e, "install vite") {
		t.Error("want the first and the last request alone")
	}
	if s := userSaid(strings.Repeat(paste, 20)).statements()[0]; len(s.requests) > 4*askingEnds || len(s.words) > maxRead/2 {
		t.Errorf("%d words and %d requests are held", len(s.words), len(s.requests))
	}
}

func FuzzAnyTurnIsRead(f *testing.F) {
	sentences, err := os.ReadFile("testdata/sentences.txt")
	if err != nil {
		f.Fatal(err)
	}
	lines := strings.Split(strings.ReplaceAll(string(sentences), "\t", ""), "\n")
	f.Add(uint16(3), uint16(90), uint8(9), uint8(2), "É: `\"")
	f.Fuzz(func(t *testing.T, a, b uint16, cutA, cutB uint8, between string) {
		first, second := lines[int(a)%len(lines)], lines[int(b)%len(lines)]
		text := strings.ReplaceAll(first[:min(len(first), int(cutA))]+between+second[min(len(second), int(cutB)):], `\n`, "\n")
		p := parse(text)
		found, _ := p.requests(conversation.Workspace{})
		for _, r := range found {
			if !r.refused && len(echoesOf(p.words, r)) == 0 {
				t.Errorf("%q: %+v could not be known as a model's", text, r)
			}
		}
	})
}
