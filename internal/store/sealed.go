package store

import (
	"context"
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"database/sql"
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// A Seal is the key to a remembered value. The store never holds one.
type Seal [32]byte

// A ciphertext holds nothing for the scrubber to find, and must not be changed.
type ciphertext string

const sealedPrefix = "sealed:"

func (s Seal) cipher() cipher.AEAD {
	// These fail only for another size of key or block.
	block, _ := aes.NewCipher(s[:])
	aead, _ := cipher.NewGCMWithRandomNonce(block)
	return aead
}

// RememberSealed is Remember for a value that must come back unchanged, and
// that only the holder of seal may read.
func (b *Batch) RememberSealed(id string, seal Seal, value []byte, expires time.Time) {
	sealed := sealedPrefix + base64.RawStdEncoding.EncodeToString(seal.cipher().Seal(nil, nil, value, nil))
	b.add(rememberStatement, id, ciphertext(sealed), expires)
}

// Open returns the value of a recalled row, or false if the seal is not that
// row's. A row from a release without seals is its own value.
func (s Seal) Open(recalled string) ([]byte, bool) {
	encoded, isSealed := strings.CutPrefix(recalled, sealedPrefix)
	if !isSealed {
		return []byte(recalled), true
	}
	sealed, err := base64.RawStdEncoding.DecodeString(encoded)
	if err != nil {
		return nil, false
	}
	value, err := s.cipher().Open(nil, nil, sealed, nil)
	return value, err == nil
}

// A Member is a row of a set.
type Member struct{ ID, Value string }

// RecallCommitted returns at most n members of several sets. It does not wait
// for what is queued, so it is for sets that are added to with Commit.
func (s *Store) RecallCommitted(ctx context.Context, sets []string, n int) ([]Member, error) {
	scan := func(rows *sql.Rows) (m Member, err error) {
		err = rows.Scan(&m.ID, &m.Value)
		return m, err
	}
	var members []Member
	for some := range slices.Chunk(sets, 100) {
		var args []any
		for _, set := range some {
			args = append(args, set+"0", set+"1")
		}
		ranges := "id > ? AND id < ?" + strings.Repeat(" OR id > ? AND id < ?", len(some)-1)
		// The plus sign keeps SQLite from choosing the index on expires.
		statement := `SELECT id, value FROM memory WHERE (` + ranges + `) AND +expires > ?` + limit(n-len(members))
		rows, err := queryNow(ctx, s, scan, statement, append(args, time.Now())...)
		if err != nil {
			return nil, err
		}
		members = append(members, rows...)
		if len(members) >= n {
			break
		}
	}
	return members, nil
}

const (
	// sealFileName starts like the database's, so that it is a secret file too.
	sealFileName = FileName + ".seal"
	sealFileSize = 32
)

// FolderSecret returns a secret that is kept beside a SQLite database, and not
// in it. It makes one if there is none. PostgreSQL has no such place.
func FolderSecret(location string) (string, error) {
	if IsURL(location) {
		return "", nil
	}
	path := filepath.Join(location, sealFileName)
	if err := createSecret(path); err != nil && !errors.Is(err, fs.ErrExist) {
		return "", fmt.Errorf("data folder: %w", err)
	}
	secret, err := os.ReadFile(path)
	if err == nil && len(secret) < sealFileSize {
		// Another process may be writing it.
		time.Sleep(250 * time.Millisecond)
		secret, err = os.ReadFile(path)
	}
	if err != nil {
		return "", fmt.Errorf("data folder: %w", err)
	}
	if len(secret) != sealFileSize {
		return "", fmt.Errorf("%s is damaged: restore it, or delete it and start new conversations", path)
	}
	return string(secret), nil
}

func createSecret(path string) error {
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	secret := make([]byte, sealFileSize)
	rand.Read(secret)
	_, err = file.Write(secret)
	return errors.Join(err, file.Sync(), file.Close())
}
