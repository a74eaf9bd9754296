package pack

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/btokit/btokit/bto"
)

const (
	home         = ".claude"
	skillFolder  = home + "/skills/btokit"
	manifestPath = home + "/bto-manifest.json"

	manifestFamily = "btokit/pack-manifest/"
	manifestSchema = manifestFamily + "v1"
)

// A manifest records what was installed. It comes with a repository, so it is
// not trusted: it can name only the places that the pack itself uses.
type manifest struct {
	Schema string `json:"schema"`
	// Files maps each path to the hash of what was written there.
	Files map[string]string `json:"files"`
	// Folders are those that did not exist before.
	Folders []string `json:"folders"`
}

func parseManifest(raw string) (manifest, error) {
	var m manifest
	// A field of the wrong type stops no other from being read, and a newer
	// version is the better explanation for one.
	err := json.Unmarshal([]byte(bto.Decode(raw)), &m)
	switch {
	case m.Schema != manifestSchema && strings.HasPrefix(m.Schema, manifestFamily):
		return m, fmt.Errorf("%s is of version %q, and this btokit reads %q; upgrade btokit", manifestPath, m.Schema, manifestSchema)
	case err != nil:
		return m, damaged("%w", err)
	case m.Schema != manifestSchema || m.Files == nil:
		return m, damaged("it is not a manifest of the pack")
	}
	for name := range m.Files {
		if !isPackFile(name) {
			return m, damaged("%q is not a place for the pack's files", name)
		}
	}
	for _, name := range m.Folders {
		if !isPackFolder(name) {
			return m, damaged("%q is not one of the pack's folders", name)
		}
	}
	return m, nil
}

func damaged(format string, args ...any) error {
	return fmt.Errorf("%s cannot be used: %w; restore it, or delete it and run bto init", manifestPath, fmt.Errorf(format, args...))
}

func (m manifest) encode() (string, error) {
	m.Schema = manifestSchema
	m.Folders = append([]string{}, m.Folders...)
	slices.Sort(m.Folders)
	data, err := json.MarshalIndent(m, "", "  ")
	return string(data) + "\n", err
}

func isPackFile(name string) bool {
	if !isPlain(name) || path.Ext(name) != ".md" {
		return false
	}
	base := path.Base(name)
	return inSkill(name) || kindOf(name) != "" && (base == "bto.md" || strings.HasPrefix(base, "bto-"))
}

func isPackFolder(name string) bool {
	return isPlain(name) && (name == home || name == path.Dir(skillFolder) || inSkill(name+"/") || kindOf(name+"/x") != "")
}

// isPlain reports whether name is a path that means the same on every system.
func isPlain(name string) bool {
	return fs.ValidPath(name) && !strings.ContainsAny(name, "\\:\x00") && !strings.Contains(name+"/", " /")
}

func inSkill(name string) bool { return strings.HasPrefix(name, skillFolder+"/") }

// kindOf returns what Claude Code takes a file for, or "" for a bundled one.
func kindOf(name string) bto.Kind {
	switch dir := path.Dir(name); {
	case name == skillFolder+"/SKILL.md":
		return bto.Skill
	case dir == home+"/commands":
		return bto.Command
	case dir == home+"/rules":
		return bto.Rule
	case dir == home+"/agents":
		return bto.Agent
	default:
		return ""
	}
}

// hash ignores line ends, which a checkout on Windows changes.
func hash(content string) string {
	sum := sha256.Sum256([]byte(strings.ReplaceAll(content, "\r\n", "\n")))
	return "sha256:" + hex.EncodeToString(sum[:])
}
