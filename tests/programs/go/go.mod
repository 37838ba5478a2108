module chains

go 1.18
