// SPDX-License-Identifier: GPL-2.0
/*
 * peer serve LOG: leaves a server on the loopback interface, and prints its pid and port. It adds
 * what each caller says to LOG, and tells the caller its number.
 * peer ask PORT: says hello to that server, and prints the answer.
 */
#include <fcntl.h>
#include <netinet/in.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static struct sockaddr_in address = { .sin_family = AF_INET };
static socklen_t length = sizeof(address);

static void pass_on(int from, int to)
{
	char text[64];
	ssize_t size = read(from, text, sizeof(text));

	if (size < 0 || write(to, text, size) != size)
		abort();
}

static int serve(int fd, int log)
{
	pid_t server;

	if (bind(fd, (struct sockaddr *)&address, length) || listen(fd, 4) ||
	    getsockname(fd, (struct sockaddr *)&address, &length))
		return 1;
	server = fork();
	if (server)
		return printf("%d %d\n", server, ntohs(address.sin_port)) < 0;
	setsid();
	close_range(0, 2, 0);
	for (int number = 1;; number++) {
		int caller = accept(fd, NULL, NULL);

		pass_on(caller, log);
		dprintf(caller, "caller %d\n", number);
		close(caller);
	}
}

int main(int argc, char **argv)
{
	int fd = socket(AF_INET, SOCK_STREAM, 0);

	if (argc != 3)
		return 2;
	address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
	if (!strcmp(argv[1], "serve"))
		return serve(fd, open(argv[2], O_WRONLY | O_CREAT, 0644));
	address.sin_port = htons(strtol(argv[2], NULL, 10));
	if (connect(fd, (struct sockaddr *)&address, length))
		return 1;
	dprintf(fd, "hello\n");
	pass_on(fd, STDOUT_FILENO);
	return 0;
}
