/* A daemon that checks, filters and logs frames of made-up readings. usage: sensord SECONDS */
#include <fcntl.h>

#include "burn.h"

enum {
	FRAME_SIZE = 8192,
	WINDOW = 128,
	FRAMES_PER_POLL = 20
};

static uint8_t frame[FRAME_SIZE];

KEEP static uint32_t crc32(size_t size)
{
	uint32_t crc = UINT32_MAX;

	for (size_t i = 0; i < size; i++) {
		crc ^= frame[i];
		for (uint32_t bit = 0; bit < 8; bit++)
			crc = crc >> 1 ^ (crc & 1 ? 0xedb88320 : 0);
	}
	return ~crc;
}

static int compare_readings(const void *left, const void *right)
{
	return *(const uint8_t *)left - *(const uint8_t *)right;
}

KEEP static uint8_t median(void)
{
	qsort(frame, WINDOW, 1, compare_readings);
	return frame[WINDOW / 2];
}

KEEP static uint32_t read_frame(int device)
{
	return read(device, frame, FRAME_SIZE) == FRAME_SIZE ? crc32(FRAME_SIZE) : 0;
}

KEEP static void log_reading(FILE *log, uint32_t check, uint8_t reading)
{
	(void)fprintf(log, "%08x %u %08x\n", check, reading, crc32(WINDOW));
	(void)fflush(log);
}

KEEP static void poll_sensors(int device, FILE *log)
{
	for (uint32_t i = 0; i < FRAMES_PER_POLL; i++) {
		uint32_t check = read_frame(device);

		log_reading(log, check, median());
	}
}

int main(int argc, char **argv)
{
	time_t end = time(NULL) + (argc > 1 ? strtol(argv[1], NULL, 10) : 10);
	int device = open("/dev/urandom", O_RDONLY);
	FILE *log = fopen("/dev/null", "w");

	if (!log)
		return 1;
	while (time(NULL) < end) {
		poll_sensors(device, log);
		usleep(1000);
	}
	return fclose(log) != 0;
}
