package eval

import (
	"bytes"
	"cmp"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/errs"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/textx"
)

// request reads a request, which may be partial, and the files that it names.
func (r *fileReader) request(n fileNode) (*agx.Request, error) {
	if !n.isMapping() {
		return nil, n.mismatch("a mapping of a request's keys")
	}
	text, err := n.withSpelling()
	if err != nil {
		return nil, err
	}
	req, err := parsePartialRequest(text)
	if err == nil {
		err = refuseUnknownKeys(reflect.ValueOf(req), "")
	}
	if err == nil {
		err = r.attachAll(req)
	}
	if err != nil {
		cause := agx.AsError(err)
		return nil, errs.Invalid(n.pathTo(cause.Path), "%s", positionInRequest.ReplaceAllString(cause.Message, ""))
	}
	return req, nil
}

// positionInRequest ends a message of agx.ParseRequest, which has not seen the file.
var positionInRequest = regexp.MustCompile(` \(line \d+, column \d+\)$`)

// parsePartialRequest allows a choice among tools that another part of the suite has.
func parsePartialRequest(text jsonx.Value) (*agx.Request, error) {
	var loose agx.Request
	err := jsonx.Unmarshal(text, &loose)
	if err != nil || loose.ToolChoice == "" || len(loose.Tools) > 0 {
		return agx.ParseRequest(bytes.NewReader(text), agx.Limits{})
	}

	for key := range text.Members() {
		if jsonx.FoldKey(key) == "toolchoice" {
			text = text.Without(key)
		}
	}
	req, err := agx.ParseRequest(bytes.NewReader(text), agx.Limits{})
	if err != nil {
		return nil, err
	}
	req.ToolChoice = loose.ToolChoice
	return req, nil
}

// The keys of a request under which a scalar is text, or a file's path, and those that lead to such keys.
var (
	requestTextKeys  = []string{"content", "text", "stop", "model", "fallback", "name", "description", "callid"}
	requestFileKeys  = []string{"files", "file", "mask"}
	requestOuterKeys = []string{"messages", "content", "tools", "image"}
)

// withSpelling returns a mapping's JSON with each scalar that stands for text as a string, and each path as a file.
func (n fileNode) withSpelling() (jsonx.Value, error) {
	var w jsonx.Writer
	err := n.writeMembers(&w)
	return w.Buf, err
}

func (n fileNode) writeMembers(w *jsonx.Writer) error {
	members, err := n.members()
	if err != nil {
		return err
	}
	w.Open('{')
	for _, member := range members {
		if err := member.writeUnder(w.Key(member.key), jsonx.FoldKey(member.key)); err != nil {
			return err
		}
	}
	w.Close('}')
	return nil
}

// writeUnder writes the value of a key, or an item of that.
func (n fileNode) writeUnder(w *jsonx.Writer, key string) error {
	isText := slices.Contains(requestTextKeys, key)
	isFile := slices.Contains(requestFileKeys, key)
	isOuter := slices.Contains(requestOuterKeys, key)
	switch {
	case n.isScalar() && isText:
		w.String(n.spelling())
	case n.isScalar() && isFile:
		w.Open('{').Field("path", n.spelling()).Close('}')
	case n.isMapping() && isOuter:
		return n.writeMembers(w)
	case n.isList() && (isText || isFile || isOuter):
		return n.writeItems(w, key)
	default:
		w.Raw(n.value)
	}
	return nil
}

func (n fileNode) writeItems(w *jsonx.Writer, key string) error {
	items, err := n.items()
	if err != nil {
		return err
	}
	w.Open('[')
	for _, item := range items {
		if err := item.writeUnder(w, key); err != nil {
			return err
		}
	}
	w.Close(']')
	return nil
}

// refuseUnknownKeys looks for an agx.Extra at any depth of a request. A client would only warn of it.
func refuseUnknownKeys(value reflect.Value, path string) error {
	switch value.Kind() {
	case reflect.Pointer:
		return refuseUnknownKeys(value.Elem(), path)
	case reflect.Slice:
		if value.Type().Elem().Kind() != reflect.Struct {
			return nil
		}
		for i := range value.Len() {
			if err := refuseUnknownKeys(value.Index(i), fmt.Sprintf("%s[%d]", path, i)); err != nil {
				return err
			}
		}
	case reflect.Struct:
		return refuseUnknownFields(value, fileNode{path: path})
	}
	return nil
}

func refuseUnknownFields(value reflect.Value, at fileNode) error {
	for i := range value.NumField() {
		field := value.Field(i)
		if field.IsZero() {
			continue
		}
		if field.Type() == reflect.TypeFor[agx.Extra]() {
			return unknownKeyIn(value.Type(), jsonx.Value(field.String()), at)
		}
		if err := refuseUnknownKeys(field, at.pathTo(keyOfField(value.Type().Field(i)))); err != nil {
			return err
		}
	}
	return nil
}

// keyOfField returns "" for a field that has no key of its own.
func keyOfField(field reflect.StructField) string {
	key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
	return strings.TrimPrefix(key, "-")
}

func unknownKeyIn(owner reflect.Type, extra jsonx.Value, at fileNode) error {
	at.value = extra
	at.spelt = extra
	members, err := at.members()
	if err != nil {
		return err
	}
	var known []string
	for field := range owner.Fields() {
		if key := keyOfField(field); key != "" {
			known = append(known, key)
		}
	}
	first := members[0]
	if slices.Contains(known, first.key) {
		return first.refuse("this key is not read here; check its value, and the type beside it")
	}
	return first.refuse("unknown key%s", textx.Suggest(first.key, known))
}

func (r *fileReader) attachAll(req *agx.Request) error {
	for i := range req.Files {
		if err := r.attachOne(&req.Files[i]); err != nil {
			return fileError(fmt.Sprintf("files[%d]", i), err)
		}
	}
	if err := r.attachOne(req.File); err != nil {
		return fileError("file", err)
	}
	if req.Image == nil {
		return nil
	}
	if err := r.attachOne(req.Image.Mask); err != nil {
		return fileError("image.mask", err)
	}
	return nil
}

// attachOne gives its bytes to a file that has only a path. The file may be nil.
func (r *fileReader) attachOne(file *agx.File) error {
	if file == nil || len(file.Data) > 0 || file.Base64 != "" || file.URL != "" {
		return nil
	}
	if file.Path == "" {
		return errs.Invalid("", "the file is empty; give a path, base64 or a url")
	}
	path := r.resolve(file.Path)
	if _, isRead := r.attachments[path]; !isRead {
		read, err := r.attach(path)
		if err != nil {
			return err
		}
		r.attachments[path] = read
	}
	read := r.attachments[path]
	file.Path = ""
	file.Data = read.Data
	file.Name = cmp.Or(file.Name, read.Name)
	return nil
}
