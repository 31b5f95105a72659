// Null pointers, short buffers and wrong names give errors. Arguments: hybrid tickets (two), and their trust folder.

#undef NDEBUG
#include <assert.h>
#include <postroad.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define FAILS(call, status, phrase) assert((call) == POSTROAD_STATUS_##status && strstr(postroad_last_error(), phrase))
#define WORKS(call) assert((call) == POSTROAD_STATUS_OK)

static int64_t now;

// Each buffer is of the exact size, so that AddressSanitizer sees any overrun.
static void transmit(PostroadSender *sender, PostroadReceiver *receiver, uint64_t tag) {
  WORKS(postroad_sender_listen(sender, receiver));
  WORKS(postroad_sender_sign(sender, 36, (const uint8_t *)"hello", 5, ++now));
  for (size_t len; postroad_sender_next_frame(sender, NULL, 0, &len) == POSTROAD_STATUS_SHORT_BUFFER;) {
    uint8_t *frame = malloc(len);
    FAILS(postroad_sender_next_frame(sender, frame, len - 1, &len), SHORT_BUFFER, "do not fit");
    FAILS(postroad_sender_next_frame(sender, NULL, len, &len), NULL_ARGUMENT, "buffer");
    WORKS(postroad_sender_next_frame(sender, frame, len, &len));
    WORKS(postroad_receiver_receive(receiver, frame, len, tag, now));
    free(frame);
  }
}

static PostroadEvent accepted(PostroadReceiver *receiver) {
  PostroadEvent event;
  uint8_t *payload = malloc(5);
  FAILS(postroad_receiver_next_event(receiver, &event, payload, 4), SHORT_BUFFER, "5 bytes");
  WORKS(postroad_receiver_next_event(receiver, &event, payload, event.payload_len));
  assert(event.kind == POSTROAD_EVENT_KIND_ACCEPTED && event.protection == POSTROAD_PROTECTION_PQ_MESSAGE);
  assert(memcmp(payload, "hello", 5) == 0 && event.psid == 36 && event.ssp_len > 0 && event.ssp[0] > 0);
  free(payload);
  return event;
}

int main(int count, char **arguments) {
  assert(count == 3 && strlen(postroad_version()) >= 5);
  const char *tickets = arguments[1], *trust = arguments[2];
  now = (int64_t)time(NULL) * 1000000;
  PostroadSender *sender;
  PostroadReceiver *receiver;
  PostroadEvent event;
  size_t len;
  int64_t deadline;

  FAILS(postroad_sender_open(tickets, NULL, 0, NULL, NULL, now, NULL), NULL_ARGUMENT, "sender");
  FAILS(postroad_sender_open(NULL, NULL, 0, NULL, NULL, now, &sender), NULL_ARGUMENT, "tickets");
  FAILS(postroad_sender_open("nowhere", NULL, 0, NULL, NULL, now, &sender), FAILED, "nowhere");
  FAILS(postroad_sender_open(tickets, NULL, 0, "halves", NULL, now, &sender), INVALID_ARGUMENT, "structured");
  FAILS(postroad_sender_open(tickets, NULL, 7, NULL, NULL, now, &sender), INVALID_ARGUMENT, "mtu");
  FAILS(postroad_receiver_open(trust, NULL, NULL), NULL_ARGUMENT, "receiver");
  FAILS(postroad_receiver_open(NULL, NULL, &receiver), NULL_ARGUMENT, "trust");
  FAILS(postroad_receiver_open(trust, "\xff", &receiver), INVALID_ARGUMENT, "UTF-8");
  assert(sender == NULL && receiver == NULL);

  FAILS(postroad_sender_sign(NULL, 36, NULL, 0, now), NULL_ARGUMENT, "sender");
  FAILS(postroad_sender_next_frame(NULL, NULL, 0, &len), NULL_ARGUMENT, "sender");
  FAILS(postroad_sender_listen(NULL, NULL), NULL_ARGUMENT, "null");
  FAILS(postroad_sender_change_pseudonym(NULL, now), NULL_ARGUMENT, "sender");
  FAILS(postroad_receiver_receive(NULL, NULL, 0, 0, now), NULL_ARGUMENT, "receiver");
  FAILS(postroad_receiver_next_event(NULL, &event, NULL, 0), NULL_ARGUMENT, "receiver");
  FAILS(postroad_receiver_next_deadline(NULL, &deadline), NULL_ARGUMENT, "receiver");
  FAILS(postroad_receiver_advance(NULL, now), NULL_ARGUMENT, "receiver");
  FAILS(postroad_receiver_finish(NULL), NULL_ARGUMENT, "receiver");
  FAILS(postroad_receiver_reload_trust(NULL), NULL_ARGUMENT, "receiver");
  postroad_sender_free(NULL);
  postroad_receiver_free(NULL);

  WORKS(postroad_sender_open(tickets, NULL, 3000, "plain", "continuous", now, &sender));
  WORKS(postroad_receiver_open(trust, "pq-message", &receiver));
  FAILS(postroad_sender_sign(sender, 36, NULL, 5, now), NULL_ARGUMENT, "payload");
  FAILS(postroad_sender_sign(sender, 36, NULL, 0, INT64_MAX), FAILED, "valid");
  FAILS(postroad_sender_next_frame(sender, NULL, 0, NULL), NULL_ARGUMENT, "len");
  FAILS(postroad_receiver_receive(receiver, NULL, 5, 0, now), NULL_ARGUMENT, "frame");
  FAILS(postroad_receiver_next_event(receiver, NULL, NULL, 0), NULL_ARGUMENT, "event");
  assert(postroad_receiver_next_deadline(receiver, &deadline) == POSTROAD_STATUS_EMPTY);

  transmit(sender, receiver, 1);
  PostroadEvent first = accepted(receiver);
  assert(first.tag == 1 && first.generated_unix_us == now);
  WORKS(postroad_sender_change_pseudonym(sender, now));
  WORKS(postroad_receiver_reload_trust(receiver));
  transmit(sender, receiver, 2);
  PostroadEvent second = accepted(receiver);
  assert(memcmp(first.signer, second.signer, sizeof first.signer) != 0);

  WORKS(postroad_receiver_receive(receiver, (const uint8_t *)"\x03\x81", 2, 3, INT64_MIN));
  WORKS(postroad_receiver_next_event(receiver, &event, NULL, 0));
  assert(event.kind == POSTROAD_EVENT_KIND_REJECTED && event.tag == 3 && strcmp(event.reason, "malformed") == 0);
  assert(postroad_receiver_next_event(receiver, &event, NULL, 0) == POSTROAD_STATUS_EMPTY);

  postroad_sender_free(sender);
  postroad_receiver_free(receiver);
  return 0;
}
