package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/spf13/cobra"

	"github.com/agx-framework/agx/eval"
)

// reportMode is that of a new report, before the umask. CI may read it as another user.
const reportMode = 0o666

// evalOutput holds the flags that say in which forms a result is written.
type evalOutput struct {
	asJSON    bool
	junitFile string
}

func (o *evalOutput) registerOutput(cmd *cobra.Command) {
	addJSONFlag(cmd, &o.asJSON)
	cmd.Flags().StringVar(&o.junitFile, "junit", "", "also write the result to this `file`, as JUnit's XML")
}

func (a *app) printEval(res *eval.Result, asJSON bool) error {
	if asJSON {
		return printJSON(a.stdout, res)
	}
	return res.WriteTable(a.stdout)
}

// checkJUnit finds out whether the report can be written, before anything is spent. It leaves the file as it was.
func (o *evalOutput) checkJUnit() error {
	if o.junitFile == "" {
		return nil
	}
	if o.junitFile == stdinPath {
		return usageError("--junit takes a file, since standard output has the table or JSON")
	}
	if holdsOtherThanReport(o.junitFile) { // it may be the suite, its cases or its team
		return usageError("--junit would write over %s, which is no report", o.junitFile)
	}
	if err := checkWritable(o.junitFile); err != nil {
		return usageError("--junit: %v", err)
	}
	return nil
}

func holdsOtherThanReport(path string) bool {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() || info.Size() == 0 {
		return false
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	const openingBytes = 1024
	opening, err := io.ReadAll(io.LimitReader(file, openingBytes))
	return err == nil && !bytes.Contains(opening, []byte("<testsuite"))
}

func checkWritable(path string) error {
	_, err := os.Lstat(path)
	isNew := errors.Is(err, fs.ErrNotExist)
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, reportMode)
	if err != nil {
		return err
	}
	if err := file.Close(); err != nil || !isNew {
		return err
	}
	return os.Remove(path)
}

func (o *evalOutput) writeJUnit(res *eval.Result) error {
	if o.junitFile == "" {
		return nil
	}
	var report bytes.Buffer
	if err := res.WriteJUnit(&report); err != nil {
		return err
	}
	if err := os.WriteFile(o.junitFile, report.Bytes(), reportMode); err != nil {
		return fmt.Errorf("%w; to write it again: agx eval show %s --junit FILE", err, res.ID)
	}
	return nil
}
