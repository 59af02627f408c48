package main

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/media"
)

// saveImages writes a reply's images to the working folder, and prints where each one is.
func (a *app) saveImages(res *agx.Response) error {
	for _, message := range res.Messages {
		for _, part := range message.Content {
			if part.Type != agx.PartImage {
				continue
			}
			where, err := saveImage(part)
			a.say("%s\n", where)
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// saveImage returns the name of the image's new file, or its address if the provider sent no bytes.
func saveImage(image agx.Part) (where string, err error) {
	mediaType, data := image.Media()
	if data == nil {
		return image.ImageURL, nil
	}

	file, err := createImageFile(cmp.Or(media.Extension(mediaType), "bin"))
	if err != nil {
		return "", err
	}
	_, err = file.Write(data)
	return file.Name(), errors.Join(err, file.Close())
}

// createImageFile takes the first free name of image-1, image-2 and so on. It never replaces a file.
func createImageFile(extension string) (*os.File, error) {
	for n := 1; ; n++ {
		name := fmt.Sprintf("image-%d.%s", n, extension)
		file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
		if !errors.Is(err, fs.ErrExist) {
			return file, err
		}
	}
}
