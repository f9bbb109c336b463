package setup_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"crosscheck/internal/checktest"
)

// The tables are laid out as in the Chinook sample database. The rows are made up.
func TestInitMapsAlbumsAndPlaylistsOfTheSameTracks(t *testing.T) {
	t.Parallel()
	rig := checktest.New(t)
	rig.MySQL.Exec(`
		CREATE TABLE Artist (ArtistId INT PRIMARY KEY, Name NVARCHAR(120));
		CREATE TABLE Genre (GenreId INT PRIMARY KEY, Name NVARCHAR(120));
		CREATE TABLE Album (AlbumId INT PRIMARY KEY, Title NVARCHAR(160), ArtistId INT, FOREIGN KEY (ArtistId) REFERENCES Artist (ArtistId));
		CREATE TABLE Track (TrackId INT PRIMARY KEY, Name NVARCHAR(200), AlbumId INT, GenreId INT, Milliseconds INT, UnitPrice NUMERIC(10, 2),
			FOREIGN KEY (AlbumId) REFERENCES Album (AlbumId), FOREIGN KEY (GenreId) REFERENCES Genre (GenreId));
		CREATE TABLE Playlist (PlaylistId INT PRIMARY KEY, Name NVARCHAR(120));
		CREATE TABLE PlaylistTrack (PlaylistId INT, TrackId INT, PRIMARY KEY (PlaylistId, TrackId),
			FOREIGN KEY (PlaylistId) REFERENCES Playlist (PlaylistId), FOREIGN KEY (TrackId) REFERENCES Track (TrackId))`)
	fill(rig.MySQL, `
		INSERT INTO Artist VALUES (1##, 'Band #'); INSERT INTO Genre VALUES (2##, 'Style #'); INSERT INTO Album VALUES (#, 'Album #', 1##);
		INSERT INTO Track VALUES (3##, 'Side A #', #, 2##, 1000#, 0.99), (4##, 'Side B #', #, 2##, 2000#, 1.99);
		INSERT INTO Playlist VALUES (#, 'Mix #'); INSERT INTO PlaylistTrack VALUES (#, 3##), (#, 4##)`)
	rig.Cassandra.Exec(`CREATE TABLE albums (album_id int PRIMARY KEY, doc text)`)
	rig.Cassandra.Exec(`CREATE TABLE playlists (playlist_id int PRIMARY KEY, doc text)`)
	fill(rig.Cassandra, `INSERT INTO albums (album_id, doc) VALUES (#, '{"title": "Album #", "artist": "Band #", "tracks": [
		{"trackId": 4##, "name": "Side B #", "genre": "Style #", "milliseconds": 2000#, "unitPrice": 1.99},
		{"trackId": 3##, "name": "Side A #", "genre": "Style #", "milliseconds": 1000#, "unitPrice": 0.99}]}')`)
	fill(rig.Cassandra, `INSERT INTO playlists (playlist_id, doc) VALUES (#, '{"name": "Mix #",
		"tracks": [{"trackId": 3##, "name": "Side A #"}, {"trackId": 4##, "name": "Side B #"}]}')`)
	rig.MySQL.Exec(`
		UPDATE Artist SET Name = 'Renamed' WHERE ArtistId = 111; UPDATE Track SET UnitPrice = 1.98 WHERE TrackId = 412;
		UPDATE Track SET Name = 'Renamed' WHERE TrackId = 313; INSERT INTO PlaylistTrack VALUES (14, 315)`)

	withStore(rig, initialize(rig))
	assert.Equal(t, []string{
		"11 different artist_name", "12 different tracks[track_id=412].unit_price", "13 different tracks[track_id=313].name",
	}, findings(rig, "album"))
	assert.Equal(t, []string{
		"13 different tracks[track_id=313].track_name", "14 different tracks[track_id=315]",
	}, findings(rig, "playlist"))
}
