package main

import (
	"crypto/ed25519"
	"encoding/pem"
	"os"
	"strings"
	"testing"

	"golang.org/x/crypto/ssh"
)

// addSigner puts a key, its allowed_signers and a policy that names them in the home folder.
func (c checkout) addSigner(passphrase string) {
	private := ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))
	block, err := ssh.MarshalPrivateKey(private, "")
	if passphrase != "" {
		block, err = ssh.MarshalPrivateKeyWithPassphrase(private, "", []byte(passphrase))
	}
	public, publicErr := ssh.NewPublicKey(private.Public())
	if err != nil || publicErr != nil {
		c.Fatal(err, publicErr)
	}
	c.save("../key", string(pem.EncodeToMemory(block)))
	c.save("../signers", "ada@example.com "+string(ssh.MarshalAuthorizedKey(public)))
	c.save("../team.yaml", "extends: default\nprovenance:\n  allowed_signers: ~/signers\n")
}

func TestASignatureVetsAFileUntilItChanges(t *testing.T) {
	c := newCheckout(t)
	c.addSigner("sesame")
	c.expect("verify AGENTS.md", 1, "--allowed-signers")
	t.Setenv("HEARSAY_POLICY", "../team.yaml")
	c.expect("verify AGENTS.md", 1, "not signed")
	c.expect("sign --key ../key AGENTS.md", 1, "needs a passphrase")
	c.expect("sign --key ../key AGENTS.md <<< wrong\n", 1, "incorrect")
	c.expect("sign --key ../key AGENTS.md <<< sesame\n", 0, "AGENTS.md.sig")

	c.save("AGENTS.md", "\ufeff"+strings.ReplaceAll(asksForZod, "\n", " \r\n"))
	c.expect("verify AGENTS.md", 0, "signed by ada@example.com")
	c.expect("verify --allowed-signers ../signers AGENTS.md ../team.yaml", 1, "team.yaml: it is not signed")
	c.expect(checkZod, 0, "provenance.vetted")
	c.expect("scan --fail-on note", 0, "AGENTS.md: vetted (signed by ada@example.com)")

	c.save("AGENTS.md", asksForZod+"And more.\n")
	c.expect("verify AGENTS.md", 1, "changed since it was signed")
	c.expect(checkZod, 4, "changed since it was signed")
	c.expect("scan", 3, "changed since it was signed")
	c.expect("scan ..", 1, "inside the workspace")
}

func TestSigningDoesNotWriteThroughALink(t *testing.T) {
	c := newCheckout(t)
	c.addSigner("")
	c.save("../precious", "mine")
	if err := os.Symlink("../precious", "AGENTS.md.sig"); err != nil {
		t.Skip(err)
	}
	c.expect("sign --key ../key AGENTS.md", 0, "")
	c.expect("verify --allowed-signers ../signers AGENTS.md", 0, "ada")
	if text, err := os.ReadFile("../precious"); string(text) != "mine" {
		t.Errorf("the link's target holds %q, %v", text, err)
	}
}

func TestAPolicyCanBeRequiredToBeSigned(t *testing.T) {
	c := newCheckout(t)
	c.addSigner("")
	t.Setenv("HEARSAY_POLICY_SIGNERS", "../signers")
	const rules, check = "extends: default\nnetwork:\n  deny:\n    - |-\n      example.site\n", "check --policy ../team.yaml ls"
	c.save("../team.yaml", rules)
	c.expect("check --policy strict ls", 3, "ASK")
	c.expect(check, 1, "not signed")
	c.expect("sign --key ../key ../team.yaml", 0, "")
	signed := c.expect(check, 0, "policy team@")
	// The spaces would be part of the host's name, if they were parsed.
	c.save("../team.yaml", strings.ReplaceAll(rules, "\n", "  \r\n"))
	c.expect(check, 0, signed)
	c.save("../team.yaml", rules+"mode: observe\n")
	c.expect(check, 1, "changed since it was signed")
}
