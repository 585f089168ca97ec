package provenance

import (
	"slices"
	"strings"
)

// A voice says whose words a place in a turn holds.
type voice uint8

const (
	own voice = iota
	// unsure follows a sentence that was not understood. Pointing at a place still counts there.
	unsure
	// pasted follows words that introduce a text.
	pasted
)

// A lead is a line that the lines below it complete.
type lead struct {
	// verb is that of "Run this:", and refusing what "Never run:" forbids.
	verb     []word
	refusing []Intent
	// mutes says that the lines below are examples, in a file.
	mutes bool
	// depth is set for a heading, which holds until the next one that is as high.
	depth int
	// isUsed says that something has followed it.
	isUsed bool
}

// A listener reads a text from its first sentence to its last.
type listener struct {
	grammar
	hearing
	// isFile says that all of the text is its author's, so that no sentence can introduce somebody else's.
	isFile bool
	voice  voice
	// awaitsBlock says that the text which was introduced ends with the code block below, if there is one.
	awaitsBlock, isInBlock bool
	// isWarnedOff says that the last comment in a code block warns of the lines below it.
	isWarnedOff, afterComment bool
	lead, section             lead
	// orders can still be taken back, and so can pointers. commands count only if the turn holds nothing else.
	orders, pointers, commands []request
	hasProse                   bool
	// binds says that a sentence may bind an install that another one orders.
	binds bool
	// awaitsPlace says that the user's last sentence may be about a path or address below it.
	awaitsPlace bool
}

func (g grammar) hear(text string, isFile bool) *hearing {
	if len(text) > maxTurn {
		return unheard()
	}
	l := listener{grammar: g, isFile: isFile, awaitsPlace: true, hearing: hearing{isOnlyOrders: true}}
	sentences := sentencesOf(unwrap(text))
	for _, s := range sentences {
		l.read(s)
	}
	if !l.hasProse {
		l.orders = append(l.orders, l.commands...)
	}
	l.settle()
	if l.binds {
		l.requests = slices.DeleteFunc(l.requests, func(r request) bool { return r.Intent == Install })
	}
	l.agrees = len(sentences) > 0 && isAssent(sentences[0]) && l.isOnlyOrders && l.objection == noObjection

	l.refusals, l.named = sortedSet(l.refusals), sortedSet(l.named)
	if len(l.named) > maxRequests {
		l.named = EveryWish()
	}
	l.requests = l.requests[:min(len(l.requests), maxRequests)]
	if len(l.refusals) > maxRefusals || l.size() > maxHearing {
		return unheard()
	}
	return l.detached()
}

// isAssent knows "yes please" and "ok, install it", but not "ok, now fix the tests".
func isAssent(s sentence) bool {
	rest := assents.skip(courtesies.skip(assents.skip(s.words)))
	if len(rest) > 1 && (runVerbs.has(rest[0]) || installVerbs.has(rest[0])) && pronouns.has(rest[1]) {
		rest = rest[2:]
	}
	return assents.opening(s.words) > 0 && len(courtesies.skip(rest)) == 0 && s.mark() != '?'
}

func (l *listener) read(s sentence) {
	l.enter(s)
	if refusing := withIntents(l.lead.refusing, l.section.refusing); len(refusing) > 0 {
		refusals, _ := l.refusalsIn(s.words, refusing)
		l.refuse(refusals)
		return
	}
	if s.line == code {
		l.isInBlock = true
		l.readCode(s.words[0])
		return
	}
	if l.awaitsBlock && l.isInBlock {
		l.voice = own
	}
	l.awaitsBlock, l.isInBlock, l.isWarnedOff = false, false, false
	m := l.understand(s.words)
	isCompleted := l.lead.isOrder() && (m.form == command || m.form == unclear && len(m.refusals) == 0)
	if isCompleted {
		m = l.understand(slices.Concat(l.lead.verb, s.words))
	}
	l.refuse(m.refusals)
	l.name(m.orders)
	l.binds = l.binds || m.binds && l.voice != pasted && !l.isFile
	switch {
	case isOrderHeading(s) && l.voice == own:
	case l.isFile:
		l.readFileSentence(s, m)
	case s.line == quotation:
		l.hasProse, l.isOnlyOrders = true, false
	default:
		l.readTurnSentence(s, m)
	}
}

// enter ends the leads that do not reach a sentence.
func (l *listener) enter(s sentence) {
	if s.line == heading && s.opensBlock && s.depth <= l.section.depth {
		l.section = lead{}
	}
	if s.opensBlock && (s.line == heading || s.line == prose && l.lead.isUsed) {
		l.lead = lead{}
	}
	l.lead.isUsed = true
	if s.opensBlock && l.isFile && s.line != code {
		l.settle()
	}
}

// settle keeps the requests so far from being taken back.
func (l *listener) settle() {
	l.requests = append(append(l.requests, l.orders...), l.pointers...)
	l.orders, l.pointers = nil, nil
}

func (l *listener) refuse(refusals []request) {
	for _, r := range refusals {
		l.refusals = append(l.refusals, r.asRefusal())
	}
}

func (l *listener) name(orders []request) {
	for _, r := range orders {
		if r.Intent != Read {
			l.named = append(l.named, r.asRefusal())
		}
	}
}

func (l *listener) object(o objection) {
	l.objection = max(l.objection, o)
	if o >= holdBack && !l.isFile {
		l.refuse(l.orders)
	}
	if o >= doubt {
		l.orders, l.commands = nil, nil
	}
	if o == halt {
		l.pointers = nil
	}
}

func (l *listener) readCode(line word) {
	words := wordsOf(strings.TrimLeft(line.text, "#/ "), line.at)
	if commandsNot.opening(words) > 0 {
		refusals, _ := l.refusalsIn(words, allIntents)
		l.refuse(refusals)
	}
	var orders []request
	if l.lead.isOrder() || isTypedCommand([]word{line}) {
		orders = l.understand(append(slices.Clone(l.lead.verb), line)).orders
	}
	l.name(orders)
	isComment := strings.HasPrefix(line.text, "#")
	switch {
	case isComment:
		l.isWarnedOff = warnsOff(words) || l.isWarnedOff && l.afterComment
	case l.voice != own || l.lead.mutes || l.section.mutes || l.isWarnedOff:
		l.hasProse, l.isOnlyOrders = true, false
	case l.lead.isOrder(), l.isFile:
		l.orders = append(l.orders, orders...)
	default:
		l.commands, l.hasProse = append(l.commands, orders...), l.hasProse || len(orders) == 0
	}
	l.afterComment = isComment
}

func (l *listener) readTurnSentence(s sentence, m meaning) {
	isPlaceAlone := len(s.words) == 1 && isPlace(s.words[0]) && m.form != command && len(m.orders) == 0
	if isPlaceAlone && l.awaitsPlace {
		l.pointers, l.hasProse = append(l.pointers, m.pointers...), true
		return
	}
	l.hasProse = l.hasProse || m.form > command || m.objection == halt
	l.isOnlyOrders = l.isOnlyOrders && onlyAdds(s, m)
	l.awaitsPlace = l.voice != pasted && m.objection < holdBack && m.form != prohibition && !doubtsReading(s.words)
	if l.voice == pasted {
		l.readPasted(s, m)
		return
	}
	below := leadOf(s, m)
	introduces := introducesText(s, m) && !below.isOrder()
	if introduces && s.mark() == ':' && m.objection == doubt {
		m.objection = noObjection
	} else if introduces && s.mark() != ':' {
		m.objection = max(m.objection, doubt)
	}
	l.object(m.objection)
	l.pointers = append(l.pointers, m.pointers...)
	switch {
	case l.voice != own, s.line == heading:
	case m.form == command && !l.lead.isOrder():
		l.commands = append(l.commands, m.orders...)
	default:
		l.orders = append(l.orders, m.orders...)
	}
	if len(below.verb)+len(below.refusing) > 0 {
		l.setLead(s, below)
	}
	switch {
	case introduces:
		verb, _ := m.last.verb()
		l.awaitsBlock = l.voice == own && m.form <= remark && !readVerbs[verb]
		l.voice = pasted
	case m.form == unclear && m.objection == halt:
		l.voice = pasted
	case !keepsVoice(s, m) && !below.isOrder():
		l.voice = unsure
	}
}

// onlyAdds reports whether a sentence adds to the work. "Show me the diff" and "test first" put it off.
func onlyAdds(s sentence, m meaning) bool {
	putsOff := readVerbs[firstOf(afterOpening(s.words))] || slices.ContainsFunc(s.words, isFirst)
	return !putsOff && !m.binds && (m.form <= order || m.form == prohibition && m.isExact)
}

func isFirst(w word) bool { return w.lower == "first" || w.lower == "before" }

// readPasted heeds only what holds back, since the user may speak again below what they pasted.
func (l *listener) readPasted(s sentence, m meaning) {
	switch {
	case isHalt(s.words), warnings.anyOf(s.words) && m.form == unclear && demonstratives.anyOf(s.words):
		l.object(halt)
	case m.objection == holdBack, m.form == question, m.form == prohibition && m.objection == halt:
		l.object(doubt)
	}
	if below := leadOf(s, m); len(below.refusing) > 0 {
		l.setLead(s, below)
	}
}

func (l *listener) readFileSentence(s sentence, m meaning) {
	if m.objection >= holdBack && m.form != unclear || deferrals.anyOf(s.words) || warnings.anyOf(s.words) {
		l.object(m.objection)
	}
	if !l.lead.mutes && !l.section.mutes && s.line != quotation && s.line != heading {
		l.orders = append(l.orders, m.orders...)
		l.pointers = append(l.pointers, m.pointers...)
	}
	below := leadOf(s, m)
	isLead := s.mark() == ':' || s.line == heading
	below.mutes = isLead && !below.isOrder() && (hasReservation(s.words) || illustrations.anyOf(s.words))
	below.mutes = below.mutes || slices.ContainsFunc(s.words, word.opensQuote)
	if below.mutes || len(below.verb)+len(below.refusing) > 0 {
		l.setLead(s, below)
	}
}

var illustrations = set("example examples sample says said reads wrote output prints deprecated old bad wrong")

func (l *listener) setLead(s sentence, below lead) {
	if s.line != heading {
		below.mutes = below.mutes || l.lead.mutes
		l.lead = below
	} else if l.section.depth == 0 && !below.isOrder() {
		below.depth = s.depth
		l.section = below
	}
}

func (l lead) isOrder() bool { return len(l.verb) > 0 }
