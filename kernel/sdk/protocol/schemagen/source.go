package main

import (
	"cmp"
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"strconv"
	"strings"
)

// source holds the information that reflection lacks, keyed by qualified names such as "view.Text" and
// "view.Text.Role".
type source struct {
	comments map[string]string
	values   map[string][]any // of a type's string constants
}

func readSource() (source, error) {
	s := source{map[string]string{}, map[string][]any{}}
	for _, dir := range []string{"", "view", "protocol", "jsonrpc"} {
		paths, _ := filepath.Glob(filepath.Join(moduleDir, "kernel/sdk", dir, "*.go")) // the pattern is well-formed
		for _, path := range paths {
			if strings.HasSuffix(path, "_test.go") {
				continue
			}
			file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.ParseComments)
			if err != nil {
				return s, err
			}
			for _, decl := range file.Decls {
				if decl, ok := decl.(*ast.GenDecl); ok {
					s.readDeclaration(file.Name.Name+".", decl)
				}
			}
		}
	}
	return s, nil
}

func (s source) readDeclaration(pkg string, decl *ast.GenDecl) {
	for _, spec := range decl.Specs {
		switch spec := spec.(type) {
		case *ast.TypeSpec:
			s.readType(pkg+spec.Name.Name, spec, cmp.Or(spec.Doc, decl.Doc))
		case *ast.ValueSpec:
			if decl.Tok == token.CONST && spec.Type != nil {
				s.readConstant(pkg, spec)
			}
		}
	}
}

func (s source) readType(name string, spec *ast.TypeSpec, doc *ast.CommentGroup) {
	s.comments[name] = flattenComment(doc)
	if object, ok := spec.Type.(*ast.StructType); ok {
		for _, field := range object.Fields.List {
			for _, fieldName := range field.Names {
				s.comments[name+"."+fieldName.Name] = flattenComment(cmp.Or(field.Doc, field.Comment))
			}
		}
	}
}

// methodType is the key in source.values of the protocol's method names.
const methodType = "jsonrpc.Method"

func (s source) readConstant(pkg string, spec *ast.ValueSpec) {
	var name string
	switch constantType := spec.Type.(type) {
	case *ast.Ident:
		name = pkg + constantType.Name
	case *ast.IndexListExpr: // only jsonrpc.Method has constants and two type parameters
		name = methodType
	default:
		return
	}
	if literal, ok := spec.Values[0].(*ast.BasicLit); ok && literal.Kind == token.STRING {
		value, _ := strconv.Unquote(literal.Value) // the parser has checked it
		s.values[name] = append(s.values[name], value)
	}
}

func flattenComment(comment *ast.CommentGroup) string {
	return strings.Join(strings.Fields(comment.Text()), " ")
}
