package programs

import (
	"slices"
	"strings"

	"github.com/hearsay-gateway/hearsay/toolcalls/action"
	"github.com/hearsay-gateway/hearsay/toolcalls/internal/effects"
)

// curlBodies are the options that give a request a body.
const curlBodies = "-d --data --data-ascii --data-binary --data-raw --data-urlencode --json -F --form --form-string -T --upload-file --url-query"

func networkClients() []program {
	ssh := options{text: "-p -P -l -c -o", use: "-i", send: "-J", hides: "-F -I -S -D -L -R -W -A", write: "-E"}
	return []program{
		{names: "curl", class: action.Client, run: runCurl, options: options{
			flag: "--remote-name --remote-name-all --remote-header-name --netrc --head --get",
			text: curlBodies + " --url -X --request -H --header -A --user-agent -e --referer -u --user -b --cookie -w --write-out -m --max-time --connect-timeout " +
				"--retry --retry-delay --retry-max-time --max-redirs --max-filesize --limit-rate -r --range -C --continue-at --proto --noproxy --oauth2-bearer " +
				"--resolve --connect-to -o --output --output-dir",
			write: "-D --dump-header -c --cookie-jar --trace --trace-ascii --stderr --libcurl --etag-save --hsts --alt-svc",
			read:  "--etag-compare --netrc-file", use: "--cacert -E --cert --key",
			send:  "-x --proxy --preproxy --proxy1.0 --socks4 --socks4a --socks5 --socks5-hostname --doh-url --dns-servers --ipfs-gateway",
			hides: "-K --config --variable --unix-socket --abstract-unix-socket --engine --proxy-header -Q --quote --proto-default --request-target",
		}},
		{names: "wget", class: action.Client, run: runWget, options: options{
			flag: "--spider -nv -nc -np -nd", text: "-O --output-document -P --directory-prefix --post-data --body-data --method --header -U --user-agent -T --timeout -t --tries",
			read: "--post-file --body-file --load-cookies", write: "-o --output-file -a --append-output --save-cookies",
			hides: "-i --input-file -e --execute --config --use-askpass -H --span-hosts",
		}},
		{names: "http https xh xhs", class: action.Client, run: runHTTPie, options: options{
			text: "-a --auth -p --print --timeout --raw", write: "-o --output", hides: "--proxy --session -d --download",
		}},
		{names: "nc ncat netcat telnet", class: action.Client, run: runNetcat, options: options{
			text: "-w -p -s -i -q -X", runs: "-e --exec -c --sh-exec", send: "-x --proxy", write: "-o", hides: "-U --unixsock --lua-exec",
		}},
		{names: "ssh mosh", class: action.Client, stops: true, shared: &ssh, run: func(c *call) {
			sshOptions(c)
			c.contactHost(c.operand(0), action.Send)
			if slices.ContainsFunc(c.after(1), func(w word) bool { return strings.HasPrefix(w.Text, "-o") }) {
				c.Hidden("ssh -o", "a setting can run a command or lead to another host")
			}
		}},
		{names: "scp sftp", class: action.Client, run: runRemoteCopy, options: options{text: "-P -l -c -o", use: "-i", send: "-J", hides: "-F -S -D -b"}},
		{names: "rsync", class: action.Files, run: runRemoteCopy, options: options{
			flag: "--recursive --archive --delete --remove-source-files", text: "--exclude --include -f --filter --chmod --bwlimit --timeout --port -e --rsh",
			read: "--exclude-from --include-from --password-file", write: "--log-file --write-batch --only-write-batch", writeTree: "--backup-dir -T --temp-dir --partial-dir",
			hides: "--files-from --rsync-path --daemon --config --read-batch --suffix -R --relative",
		}},
		{names: "ping ping6 traceroute tracepath mtr dig host nslookup whois drill nmap ftp tftp", class: action.Client, run: runLookup, options: options{
			text: "-c -W -w -i -t -p -s -m", hides: "-f -iL --script -h",
		}},
		{names: "socat websocat grpcurl aria2c lftp lynx w3m mail mailx sendmail rclone ngrok cloudflared", class: action.Program, run: func(c *call) {
			for _, operand := range c.operands {
				if isURL(operand) {
					c.Contact(operand, action.Send)
				}
			}
		}},
		{names: "openssl", class: action.Inspect, longOptions: true, options: options{
			read: "-in", use: "-key -inkey -CAfile -cert -kfile", write: "-out -keyout -writerand", hides: "-engine -provider -provider-path -config -pass -passin -rand",
		}, commands: []program{
			{names: "version rand x509 base64 enc req genrsa genpkey rsa pkey ec ecparam verify", class: action.Files, longOptions: true},
			{names: "dgst md5 sha1 sha256 sha512", class: action.Inspect, longOptions: true, operands: []role{read}},
			{names: "s_client s_time", class: action.Client, longOptions: true, options: options{send: "-connect -host -proxy", text: "-servername -starttls -port", hides: "-unix"}, operands: []role{send}},
		}},
	}
}

func runCurl(c *call) {
	class := action.Get
	if method, ok := c.value("-X --request"); c.has(curlBodies) || ok && !method.Is("GET") && !method.Is("HEAD") {
		class = action.Send
	}
	for _, o := range c.given {
		if c.curlValue(o) {
			class = action.Send
		}
	}
	urls := slices.Concat(c.operands, c.values("--url"))
	for _, url := range urls {
		scheme, _, _ := strings.Cut(strings.ToLower(url.Text), ":")
		switch {
		case strings.HasPrefix(url.Text, "@"), strings.ContainsAny(scheme, "{["), scheme == "file" && (strings.ContainsAny(url.Text, "{[") || class == action.Send):
			// Curl expands braces itself, and uploads to a file: URL.
			c.Contact(effects.Unknown(url.Text), class)
		case isURL(url) && !has("http https ftp file", scheme):
			c.Contact(url, action.Send)
		default:
			c.request(url, class, c.sendsOnlyURL(plainCurlOptions))
		}
	}
	folder, _ := c.value("--output-dir")
	if folder.Is("") {
		folder = effects.Literal(".")
	}
	for _, name := range c.values("-o --output") {
		if c.has("--output-dir") {
			name = folder.Join(name)
		} else if strings.Contains(name.Text, "#") {
			name = effects.Unknown(name.Text)
		}
		c.apply(write, "", name)
	}
	if c.has("-O --remote-name --remote-name-all") {
		c.download(folder, urls, c.has("-J --remote-header-name"))
	}
}

// curlValue follows the files and hosts inside an option's value, and reports
// whether the option sends something that the command does not show.
func (c *call) curlValue(o option) (sends bool) {
	start := o.value.Prefix()
	file := -1
	switch {
	case strings.HasPrefix(o.name, "--expand-"), has("-w --write-out", o.name) && (strings.Contains(o.value.Text, "%output{") || strings.HasPrefix(start, "@")):
		c.Hidden("curl "+o.name, "this option does more than the command shows")
	case has("--resolve --connect-to", o.name):
		c.Contact(effects.Unknown(o.value.Text), action.Send)
	case has("-n --netrc --netrc-optional", o.name):
		c.Read(effects.Literal("~/.netrc"), action.Use)
	case has("-T --upload-file", o.name), has("-b --cookie", o.name) && !strings.Contains(start, "="):
		file = 0
	case has("-F --form", o.name):
		if at := strings.IndexByte(start, '='); at >= 0 && hasPrefixOf("@ <", start[at+1:]) {
			file = at + 2
		}
	case has("--data-urlencode --url-query", o.name):
		if at := strings.IndexAny(start, "=@"); at >= 0 && start[at] == '@' {
			file = at + 1
		}
	case has("-d --data --data-ascii --data-binary --json -H --header", o.name) && strings.HasPrefix(start, "@"):
		file = 1
	}
	if file < 0 {
		return o.role == text && !o.value.Readable() && !has("-o --output --output-dir", o.name)
	}
	name := o.value.From(file)
	if !name.IsLiteral() {
		c.Read(name, action.Content)
		return true
	}
	for part := range strings.FieldsFuncSeq(name.Text, func(r rune) bool { return strings.ContainsRune(`;,{}"`, r) }) {
		if !strings.Contains(part, "=") {
			c.apply(read, "", effects.Literal(part))
		}
	}
	return true
}

// download reports the files that are saved under the names that their URLs end in.
func (c *call) download(folder word, urls []word, serverNames bool) {
	for _, url := range urls {
		name, _, _ := strings.Cut(url.Text, "?")
		if serverNames || !url.IsLiteral() || strings.ContainsAny(name, "%{[") {
			c.Write(effects.Unknown("a file that the server names"))
		} else {
			c.Write(folder.Join(effects.Literal(name).Base()))
		}
	}
}

func runWget(c *call) {
	class := action.Get
	if c.has("--post-data --post-file --body-data --body-file --method") || slices.ContainsFunc(c.given, func(o option) bool { return !o.value.Readable() }) {
		class = action.Send
	}
	for _, url := range c.operands {
		c.request(url, class, c.sendsOnlyURL(plainWgetOptions))
	}
	if name, ok := c.value("-O --output-document"); ok {
		c.apply(write, "", name)
	} else if !c.has("--spider") {
		c.download(orHere(c.values("-P --directory-prefix"))[0], c.operands, c.has("-r --recursive -m --mirror -x --content-disposition --trust-server-names"))
	}
}

func runHTTPie(c *call) {
	operands, class := c.operands, action.Get
	if method := c.operand(0).Text; has("GET HEAD POST PUT PATCH DELETE OPTIONS", strings.ToUpper(method)) {
		if operands = c.after(1); !has("GET HEAD", method) {
			class = action.Send
		}
	}
	if len(operands) == 0 {
		return
	}
	if len(operands) > 1 || c.has("--raw") || !c.Stdin.Equal(effects.Opaque()) {
		class = action.Send
	}
	for _, item := range operands[1:] {
		if before, name, found := item.Cut("@"); found && !strings.ContainsAny(strings.TrimRight(before, ":="), ":=") {
			c.Read(name, action.Content)
		}
	}
	url := operands[0]
	if strings.HasPrefix(url.Prefix(), ":") {
		url = effects.Literal("localhost").Concat(url)
	}
	c.request(url, class, c.sendsOnlyURL("-b --body -h --headers -p --print -F --follow --timeout"))
}

func runNetcat(c *call) {
	if c.has("-l --listen") {
		c.qualify(action.System, "-l")
		return
	}
	c.Contact(c.operand(0), action.Send)
}

func sshOptions(c *call) {
	for _, setting := range c.values("-o") {
		if !hasPrefixOf("batchmode connecttimeout stricthostkeychecking loglevel serveralive identitiesonly port= user=", strings.ToLower(setting.Prefix())) {
			c.Hidden(c.name+" -o "+shorten(setting.Text), "a setting can run a command or lead to another host")
		}
	}
}

func isRemotePath(location word) bool {
	host, _, found := location.Cut(":")
	return found && len(host) > 1 && !strings.Contains(host, "/")
}

func runRemoteCopy(c *call) {
	sshOptions(c)
	for _, command := range c.values("-e --rsh") {
		if !command.Is("ssh") {
			c.runsThrough("rsync -e", command)
		}
	}
	if c.name == "sftp" {
		c.contactHost(c.operand(0), action.Send)
		c.Hidden("sftp", "it reads its commands from its input")
		return
	}
	if !slices.ContainsFunc(c.operands, isRemotePath) {
		c.localSync()
		return
	}
	for i, location := range c.operands {
		switch {
		case isURL(location):
			c.Contact(location, action.Send)
		case isRemotePath(location):
			c.contactHost(location, action.Send)
		case i == len(c.operands)-1:
			c.WriteTree(location)
			c.Write(location.Join(effects.Literal(c.operands[0].Text[strings.LastIndexAny(c.operands[0].Text, ":/")+1:])))
		default:
			c.ReadTree(location, action.Content)
		}
	}
}

// localSync follows rsync between two folders of this machine.
func (c *call) localSync() {
	if len(c.operands) < 2 {
		listTrees(c)
		return
	}
	last := len(c.operands) - 1
	for _, o := range c.given {
		if strings.HasPrefix(o.name, "--del") {
			c.apply(remove, "", c.operands[last])
		}
	}
	c.operands = slices.Clone(c.operands)
	for i, source := range c.operands[:last] {
		if c.has("--remove-source-files") {
			c.apply(remove, "", source)
		}
		if strings.HasSuffix(source.Text, "/") {
			c.operands[i] = source.Append(".")
		}
	}
	c.given = []option{{name: "-r"}}
	runCopy(c)
}

// runLookup reports each name as a host: looking a name up sends it to its domain's server.
func runLookup(c *call) {
	found := false
	for _, operand := range c.operands {
		if strings.HasPrefix(operand.Prefix(), "@") {
			operand = operand.From(1)
		}
		if !strings.HasPrefix(operand.Prefix(), "+") && !has("A AAAA ANY CNAME MX NS PTR SOA SRV TXT", strings.ToUpper(operand.Text)) {
			c.Contact(operand, action.Send)
			found = true
		}
	}
	if !found {
		c.Contact(effects.Unknown(c.name), action.Send)
	}
}
