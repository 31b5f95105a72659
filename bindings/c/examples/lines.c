// Signs or verifies lines of hex, as `postroad sign` and `postroad verify` do.
//
//   cc lines.c $(pkg-config --cflags --libs postroad) -o lines
//   echo c0ffee | ./lines sign TICKETS | ./lines verify PKI/trust pq-certificate

#include <postroad.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

static uint8_t bytes[65536];

static int64_t now_us(void) {
  struct timespec now;
  timespec_get(&now, TIME_UTC);
  return (int64_t)now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

static bool read_hex_line(size_t *len) {
  static char line[2 * sizeof bytes + 3];
  if (!fgets(line, sizeof line, stdin)) return false;
  for (*len = 0; *len < sizeof bytes && sscanf(line + 2 * *len, "%2hhx", &bytes[*len]) == 1;) ++*len;
  return true;
}

static void print_hex_line(size_t len) {
  for (size_t at = 0; at < len; at++) printf("%02x", bytes[at]);
  putchar('\n');
}

static PostroadStatus sign(const char *tickets) {
  PostroadSender *sender;
  PostroadStatus status = postroad_sender_open(tickets, NULL, 0, NULL, NULL, now_us(), &sender);
  for (size_t len; status >= 0 && read_hex_line(&len);) {
    status = postroad_sender_sign(sender, 36, bytes, len, now_us());
    while (status == POSTROAD_STATUS_OK) {
      status = postroad_sender_next_frame(sender, bytes, sizeof bytes, &len);
      if (status == POSTROAD_STATUS_OK) print_hex_line(len);
    }
  }
  postroad_sender_free(sender);
  return status;
}

static PostroadStatus print_events(PostroadReceiver *receiver) {
  static const char *const levels[] = {"", "classical", "pq-certificate", "pq-message"};
  PostroadEvent event;
  PostroadStatus status;
  while ((status = postroad_receiver_next_event(receiver, &event, bytes, sizeof bytes)) == POSTROAD_STATUS_OK) {
    if (event.kind == POSTROAD_EVENT_KIND_REJECTED) {
      printf("%s: %s\n", event.reason, event.detail);
    } else {
      printf("%s %s ", event.kind == POSTROAD_EVENT_KIND_ACCEPTED ? "accepted" : "upgraded", levels[event.protection]);
      print_hex_line(event.payload_len);
    }
  }
  return status;
}

static PostroadStatus verify(const char *trust, const char *require) {
  PostroadReceiver *receiver;
  PostroadStatus status = postroad_receiver_open(trust, require, &receiver);
  // Lines have no times of their own, so all count as heard when the first was.
  int64_t heard = 0;
  uint64_t line = 0;
  for (size_t len; status >= 0 && read_hex_line(&len);) {
    if (++line == 1) heard = now_us();
    status = postroad_receiver_receive(receiver, bytes, len, line, heard);
    if (status >= 0) status = print_events(receiver);
  }
  if (status >= 0) status = postroad_receiver_finish(receiver);
  if (status >= 0) status = print_events(receiver);
  postroad_receiver_free(receiver);
  return status;
}

int main(int count, char **arguments) {
  PostroadStatus status;
  if (count == 3 && strcmp(arguments[1], "sign") == 0) {
    status = sign(arguments[2]);
  } else if (count == 4 && strcmp(arguments[1], "verify") == 0) {
    status = verify(arguments[2], arguments[3]);
  } else {
    fputs("usage: lines sign TICKETS | lines verify TRUST LEVEL\n", stderr);
    return 2;
  }
  if (status < 0) fprintf(stderr, "error: %s\n", postroad_last_error());
  return status < 0 ? 2 : 0;
}
