package style_test

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"
)

func is[T ast.Node](node ast.Node) bool {
	_, ok := node.(T)
	return ok
}

// initBelongsToCondition allows an if or a switch to begin only by declaring what it tests, or by setting err.
func initBelongsToCondition(_ source, node ast.Node) string {
	init, conditions := headOf(node)
	if init == nil {
		return ""
	}
	const complaint = "move this statement out of the if or switch: it may only declare what the condition tests"
	assignment, ok := init.(*ast.AssignStmt)
	if !ok {
		return complaint
	}
	tested := false
	for _, target := range assignment.Lhs {
		name := types.ExprString(target)
		if assignment.Tok != token.DEFINE && name != "err" && name != "_" {
			return complaint
		}
		tested = tested || mentions(conditions, name)
	}
	if !tested {
		return complaint
	}
	return ""
}

// headOf returns the statement that an if or a switch begins with, and all that it then tests.
func headOf(node ast.Node) (init ast.Stmt, conditions []ast.Node) {
	switch statement := node.(type) {
	case *ast.IfStmt:
		return statement.Init, []ast.Node{statement.Cond}
	case *ast.TypeSwitchStmt:
		return statement.Init, []ast.Node{statement.Assign}
	case *ast.SwitchStmt:
		if statement.Tag != nil {
			return statement.Init, []ast.Node{statement.Tag}
		}
		for _, clause := range statement.Body.List {
			for _, condition := range clause.(*ast.CaseClause).List {
				conditions = append(conditions, condition)
			}
		}
		return statement.Init, conditions
	}
	return nil, nil
}

func mentions(nodes []ast.Node, name string) bool {
	for _, node := range nodes {
		for inner := range ast.Preorder(node) {
			if identifier, ok := inner.(*ast.Ident); ok && identifier.Name == name {
				return true
			}
		}
	}
	return false
}

// oneAssignmentAtATime allows two values in one assignment only for a swap, for
// got and want, and for two local variables that are set with no call or literal.
func oneAssignmentAtATime(_ source, node ast.Node) string {
	assignment, ok := node.(*ast.AssignStmt)
	if !ok || len(assignment.Rhs) < 2 {
		return ""
	}
	const complaint = "give each of these assignments a line of its own"
	if len(assignment.Rhs) > 2 {
		return complaint
	}
	first := types.ExprString(assignment.Lhs[0])
	second := types.ExprString(assignment.Lhs[1])
	swaps := first == types.ExprString(assignment.Rhs[1]) && second == types.ExprString(assignment.Rhs[0])
	if swaps || (first == "got" && second == "want") {
		return ""
	}
	for i, value := range assignment.Rhs {
		if !is[*ast.Ident](assignment.Lhs[i]) || !isSimple(value) {
			return complaint
		}
	}
	return ""
}

func isSimple(value ast.Expr) bool {
	for node := range ast.Preorder(value) {
		if is[*ast.CallExpr](node) || is[*ast.CompositeLit](node) || is[*ast.FuncLit](node) {
			return false
		}
	}
	return true
}

// The most fields that a struct's literal may give by position. A test's table has its field names just above it.
const (
	maxPositional       = 2
	maxPositionalInTest = 4
)

// longLiteralsHaveKeys covers the structs of the file's own folder. go vet covers the imported ones.
func longLiteralsHaveKeys(s source, node ast.Node) string {
	literal, ok := node.(*ast.CompositeLit)
	if !ok {
		return ""
	}
	const complaint = "name the fields in this literal"
	if s.isStruct(literal.Type) && s.isLongAndPositional(literal) {
		return complaint
	}
	if !s.isStruct(elementOf(literal.Type)) {
		return ""
	}
	for _, element := range literal.Elts {
		if entry, ok := element.(*ast.KeyValueExpr); ok {
			element = entry.Value
		}
		if row, ok := element.(*ast.CompositeLit); ok && row.Type == nil && s.isLongAndPositional(row) {
			return complaint
		}
	}
	return ""
}

func elementOf(collection ast.Expr) ast.Expr {
	switch collection := collection.(type) {
	case *ast.ArrayType:
		return collection.Elt
	case *ast.MapType:
		return collection.Value
	}
	return nil
}

func (s source) isStruct(kind ast.Expr) bool {
	switch kind := kind.(type) {
	case *ast.StructType:
		return true
	case *ast.StarExpr:
		return s.isStruct(kind.X)
	case *ast.Ident:
		return s.structs[kind.Name]
	}
	return false
}

func (s source) isLongAndPositional(literal *ast.CompositeLit) bool {
	most := maxPositional
	if s.isTest() {
		most = maxPositionalInTest
	}
	return len(literal.Elts) > most && !is[*ast.KeyValueExpr](literal.Elts[0])
}

// exportedFieldsHaveComments covers the public packages. revive covers their other exported names.
func exportedFieldsHaveComments(s source, node ast.Node) string {
	spec, ok := node.(*ast.TypeSpec)
	if !ok || !spec.Name.IsExported() || !s.isPublic() {
		return ""
	}
	fields, ok := spec.Type.(*ast.StructType)
	if !ok {
		return ""
	}
	var bare []string
	for _, field := range fields.Fields.List {
		if len(field.Names) > 0 && field.Names[0].IsExported() && field.Doc == nil && field.Comment == nil {
			bare = append(bare, field.Names[0].Name)
		}
	}
	if bare == nil {
		return ""
	}
	return "these fields need a comment: " + strings.Join(bare, ", ")
}

func (s source) isPublic() bool {
	return !s.isTest() && s.file.Name.Name != "main" && !strings.Contains("/"+s.path, "/internal/")
}

// searches are the calls that look for something and say only whether they found it.
var searches = []string{
	"strings.Contains", "strings.HasPrefix", "strings.HasSuffix", "strings.EqualFold",
	"bytes.Contains", "bytes.HasPrefix", "bytes.HasSuffix", "bytes.Equal",
	"slices.Contains", "slices.Equal", "errors.Is",
}

func isSearch(node ast.Node) bool {
	call, ok := node.(*ast.CallExpr)
	return ok && slices.Contains(searches, types.ExprString(call.Fun))
}

// errorsAreNotMatchedByText leaves tests free to check what a message says.
func errorsAreNotMatchedByText(s source, node ast.Node) string {
	if s.isTest() {
		return ""
	}
	var operands []ast.Expr
	if isSearch(node) {
		operands = node.(*ast.CallExpr).Args
	}
	if comparison, ok := node.(*ast.BinaryExpr); ok && (comparison.Op == token.EQL || comparison.Op == token.NEQ) {
		operands = []ast.Expr{comparison.X, comparison.Y}
	}
	for _, operand := range operands {
		if strings.Contains(types.ExprString(operand), ".Error()") {
			return "tell errors apart with errors.Is or errors.As, not by their text"
		}
	}
	return ""
}

// assertionsShowValues refuses an assertion that could only say "got false, want true".
func assertionsShowValues(_ source, node ast.Node) string {
	call, ok := node.(*ast.CallExpr)
	if !ok || types.ExprString(call.Fun) != "check.Equal" || len(call.Args) != 4 {
		return ""
	}
	got := call.Args[2]
	want := types.ExprString(call.Args[3])
	if (want == "true" || want == "false") && (is[*ast.BinaryExpr](got) || is[*ast.UnaryExpr](got) || isSearch(got)) {
		return "compare the values themselves, so that a failure shows them"
	}
	return ""
}
