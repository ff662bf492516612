package config

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"unicode/utf8"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// Input past these limits is refused with a diagnostic.
const (
	// MaxFileSize is the size in bytes of the largest configuration or variable file.
	MaxFileSize = 16 << 20
	// MaxNesting is the deepest nesting of blocks, brackets, templates and
	// operators. The HCL parser recurses, and a stack overflow cannot be caught.
	MaxNesting = 5000
	// MaxCallDepth is the longest chain of module calls.
	MaxCallDepth = 100
	// MaxCalls is the most module calls that may lie below one module, at any depth.
	MaxCalls = 50000
	// MaxSearchedFolders bounds a search that no git work tree bounds, such as one of the home folder.
	MaxSearchedFolders = 20000
)

var (
	byteOrderMark = []byte("\ufeff")
	gitCryptMagic = []byte("\x00GITCRYPT\x00")
)

// errorAt returns diagnostics that hold one error.
func errorAt(subject hcl.Range, summary, format string, args ...any) hcl.Diagnostics {
	return hcl.Diagnostics{{Severity: hcl.DiagError, Summary: summary, Detail: fmt.Sprintf(format, args...), Subject: &subject}}
}

// rangeAt returns the empty range at the start of the line that holds a byte offset.
func rangeAt(path string, src []byte, offset int) hcl.Range {
	before := src[:offset]
	pos := hcl.Pos{Line: 1 + bytes.Count(before, []byte("\n")), Column: 1, Byte: bytes.LastIndexByte(before, '\n') + 1}
	return hcl.Range{Filename: path, Start: pos, End: pos}
}

func startOf(path string) hcl.Range { return rangeAt(path, nil, 0) }

// readFile reads a regular file of bounded size. Opening a FIFO would block.
func readFile(path string) ([]byte, hcl.Diagnostics) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, unreadable(path, err)
	case !info.Mode().IsRegular():
		return nil, errorAt(startOf(path), "Not a regular file", "Folders, pipes, sockets and devices are not read.")
	case info.Size() > MaxFileSize:
		return nil, errorAt(startOf(path), "File too large", "The file has %d bytes, and the limit is %d MiB.", info.Size(), MaxFileSize>>20)
	}
	src, err := os.ReadFile(path)
	if err != nil {
		return nil, unreadable(path, err)
	}
	return src, nil
}

// readText is readFile for a file that must be UTF-8 text.
func readText(path string) ([]byte, hcl.Diagnostics) {
	src, diags := readFile(path)
	if diags != nil {
		return nil, diags
	}
	return src, checkText(path, src)
}

func unreadable(path string, err error) hcl.Diagnostics {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return errorAt(startOf(path), "Cannot be read", "The system reports: %v.", err)
}

// checkText refuses what is not UTF-8 text, on which the parser would spend an error for each byte.
func checkText(path string, src []byte) hcl.Diagnostics {
	switch {
	case bytes.HasPrefix(src, gitCryptMagic):
		return errorAt(startOf(path), "Encrypted file", "The file is git-crypt ciphertext. Run `git-crypt unlock` first.")
	case isUTF16(src):
		return errorAt(startOf(path), "File is UTF-16", "Terraform and OpenTofu read only UTF-8. Save the file as UTF-8.")
	case bytes.IndexByte(src, 0) >= 0:
		return errorAt(startOf(path), "Binary file", "The file holds binary or encrypted data, not text.")
	case filepath.Ext(path) != ".json" && bytes.IndexByte(src, '\n') < 0 && bytes.IndexByte(src, '\r') >= 0:
		// The parser would take all that follows a comment for part of it.
		return errorAt(startOf(path), "Lines end in CR", "Terraform and OpenTofu read only LF and CRLF line endings. Save the file with one of those.")
	case !utf8.Valid(src):
		offset := 0
		for line := range bytes.Lines(src) {
			if !utf8.Valid(line) {
				break
			}
			offset += len(line)
		}
		return errorAt(rangeAt(path, src, offset), "Invalid UTF-8", "This line is in another encoding. Save the file as UTF-8.")
	}
	return nil
}

func isUTF16(src []byte) bool {
	return bytes.HasPrefix(src, []byte("\xff\xfe")) || bytes.HasPrefix(src, []byte("\xfe\xff"))
}

// deepens marks the bytes of which each level of nesting needs one, "==" aside.
var deepens = [256]uint8{'(': 1, '[': 1, '{': 1, '?': 1, '!': 1, '-': 1, '+': 1, '*': 1, '/': 1, '%': 1, '&': 1, '|': 1, '<': 1, '>': 1}

func mayBeTooDeep(src []byte) bool {
	bound := bytes.Count(src, []byte("=="))
	for _, c := range src {
		bound += int(deepens[c])
	}
	return bound > MaxNesting
}

// checkNesting refuses native syntax that is nested more deeply than MaxNesting.
func checkNesting(path string, src []byte) hcl.Diagnostics {
	if !mayBeTooDeep(src) {
		return nil
	}
	// Tokens are a hundred times the size of their text, so look at the head of a huge file first.
	const head = 64 << 10
	if len(src) > 16*head {
		if diags := checkNesting(path, src[:head]); diags != nil {
			return diags
		}
	}
	tokens, _ := hclsyntax.LexConfig(src, path, hcl.InitialPos)
	if token := firstTooDeep(tokens); token != nil {
		return errorAt(token.Range, "Nesting too deep", "Blocks, brackets, templates and operators are nested more than %d levels deep here.", MaxNesting)
	}
	return nil
}

// LoadTemplate parses a file for templatefile. It returns nil for one that is unreadable, invalid or past a limit.
func LoadTemplate(path string) hclsyntax.Expression {
	src, diags := readText(path)
	if diags != nil {
		return nil
	}
	if mayBeTooDeep(src) {
		if tokens, _ := hclsyntax.LexTemplate(src, path, hcl.InitialPos); firstTooDeep(tokens) != nil {
			return nil
		}
	}
	template, diags := hclsyntax.ParseTemplate(src, path, hcl.InitialPos)
	if diags.HasErrors() {
		return nil
	}
	return template
}

var closers = map[hclsyntax.TokenType]hclsyntax.TokenType{
	hclsyntax.TokenOBrace:          hclsyntax.TokenCBrace,
	hclsyntax.TokenOBrack:          hclsyntax.TokenCBrack,
	hclsyntax.TokenOParen:          hclsyntax.TokenCParen,
	hclsyntax.TokenTemplateInterp:  hclsyntax.TokenTemplateSeqEnd,
	hclsyntax.TokenTemplateControl: hclsyntax.TokenTemplateSeqEnd,
}

// firstTooDeep counts open brackets, and the operators of each unfinished expression, since a chain of them is a deep tree too.
func firstTooDeep(tokens hclsyntax.Tokens) *hclsyntax.Token {
	type level struct {
		closer hclsyntax.TokenType
		// base is the depth at which an expression starts here, and outer the depth to return to.
		base, outer int
	}
	levels := []level{{closer: hclsyntax.TokenNil}}
	depth := 0
	for i, token := range tokens {
		top := levels[len(levels)-1]
		switch token.Type {
		case top.closer:
			depth, levels = top.outer, levels[:len(levels)-1]
		case hclsyntax.TokenComma, hclsyntax.TokenEqual:
			depth = top.base
		case hclsyntax.TokenTemplateControl:
			depth = max(top.base, depth+directiveDepth(tokens[i+1:]))
		case hclsyntax.TokenOBrack:
			if i > 0 && tokens[i-1].Type != hclsyntax.TokenOBrack {
				depth++ // Perhaps one of a chain of indexes.
			}
		case hclsyntax.TokenQuestion, hclsyntax.TokenBang, hclsyntax.TokenMinus, hclsyntax.TokenPlus,
			hclsyntax.TokenStar, hclsyntax.TokenSlash, hclsyntax.TokenPercent, hclsyntax.TokenAnd, hclsyntax.TokenOr,
			hclsyntax.TokenEqualOp, hclsyntax.TokenNotEqual, hclsyntax.TokenLessThan, hclsyntax.TokenLessThanEq,
			hclsyntax.TokenGreaterThan, hclsyntax.TokenGreaterThanEq:
			depth++
		default:
		}
		if closer, opens := closers[token.Type]; opens {
			levels = append(levels, level{closer, depth + 1, depth})
			depth++
		}
		if depth > MaxNesting {
			return &tokens[i]
		}
	}
	return nil
}

// directiveDepth returns what the template directive that starts with these tokens adds to the depth.
func directiveDepth(tokens hclsyntax.Tokens) int {
	for _, token := range tokens {
		if token.Type == hclsyntax.TokenNewline || token.Type == hclsyntax.TokenComment {
			continue
		}
		switch string(token.Bytes) {
		case "if", "for":
			return 1
		case "endif", "endfor":
			return -1
		}
		break
	}
	return 0
}
