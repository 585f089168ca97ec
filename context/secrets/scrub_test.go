package secrets

import (
	"strings"
	"testing"
)

func TestCredentialsShowByWhereTheyStand(t *testing.T) {
	for _, text := range []string{
		`curl "https://example.org/a?x=1&api_key=V&y=2"`, `https://example.org/?key=V`, `https://example.org/?X-Amz-Signature=V`,
		`DB_PASSWORD=V ./migrate.sh`, `export GH_TOKEN='V'`, `{"command":"PGPASSWORD=\"V\" psql"}`, `MYSQL_PWD=V mysql`,
		`curl -d '{"clientSecret": "V"}'`, `{"command":"curl -d '{\"password\":\"V\"}'"}`,
		`mysql -u root -pV shop`, "mysqldump \x1f-pV", `sshpass -p V ssh box`, `deploy --client-secret V`, "deploy \x1f--token \x1fV",
		`curl -s -u ada:V https://example.org`, "curl \x1f--user \x1fada:V", `postgres://ada:V@db.example.com/shop`,
		`-H "Authorization: Bearer V"`, `-H 'X-Api-Key: V'`, `-H 'PRIVATE-TOKEN: V'`, `{"Authorization": "Basic V"}`,
		// What follows the value stays in sight.
		`deploy --token=V;./other.sh`, `deploy --token=V|sh`, "deploy --token=V`id`", `A_SECRET=V&&./other.sh`, `A_SECRET=V>AGENTS.md`,
	} {
		at := strings.LastIndex(strings.Replace(text, "PRIVATE", "PRIvATE", 1), "V")
		if got, want := Scrub(text[:at]+"qz7-wombat.88"+text[at+1:]), text[:at]+"[hidden]"+text[at+1:]; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestOrdinaryWordsAreNotHidden(t *testing.T) {
	for _, text := range []string{
		`docker run -u 1000:1000 app`, `git push -u origin main:topic`, `mkdir -p build/output`, `mysql -P33060 -p shop_database`,
		`TOKEN_FILE=secrets.txt max_tokens=100000 bypass=everything`, `PWD=/home/ada/app`, `GH_TOKEN=$GITHUB_TOKEN`,
		`const token = readToken()`, `https://example.org:8443/a@b`, `git log --author=somebody`, `the bearer instruments`,
	} {
		if got := Scrub(text); got != text {
			t.Errorf("%q became %q", text, got)
		}
	}
}
