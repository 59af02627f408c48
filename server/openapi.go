package server

import "net/http"

func (s *Server) serveOpenAPI(x *exchange) error {
	x.write(http.StatusOK, "application/json", []byte("{}"))
	return nil
}
