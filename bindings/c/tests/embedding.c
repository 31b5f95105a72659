// Signers, trust from memory, the policy, every event and encryption. It runs in the folder that .ci/checks/bindings.sh makes.

#include <openssl/x509.h>
#include <stdatomic.h>
#include <threads.h>

#include "support.h"

static const PostroadPosition here = {48.1, 11.6, 13.9, 90};
static PostroadCertificate ticket;
static PostroadTrust *trust;

typedef struct {
  EVP_PKEY *pair;
  _Atomic enum { WELL, FAILING, WRONG, HANGING } state;
  atomic_int releases;
} Element;

static Element element_of(const char *path) {
  PostroadBytes der = load(path);
  return (Element){d2i_AutoPrivateKey(NULL, &der.data, der.len), WELL, 0};
}

static int sign(void *context, const PostroadSignerInput *input, uint8_t *signature, size_t *len) {
  Element *element = context;
  while (element->state == HANGING) thrd_sleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
  EVP_MD_CTX *signing = EVP_MD_CTX_new();
  assert(EVP_DigestSignInit(signing, NULL, NULL, NULL, element->pair) == 1);
  assert(EVP_DigestSign(signing, signature, len, input->message, input->message_len - (element->state == WRONG)) == 1);
  EVP_MD_CTX_free(signing);
  return element->state == FAILING ? 17 : 0;
}

static void release(void *context) { ((Element *)context)->releases++; }

static PostroadSender *sender_of(PostroadKey key, PostroadKey pq_key, const PostroadSenderConfig *config) {
  PostroadCredentials *credentials;
  PostroadSender *sender;
  WORKS(postroad_credentials_new(&ticket, &key, &pq_key, NULL, 0, &credentials));
  WORKS(postroad_sender_new(credentials, config, &sender));
  postroad_credentials_free(credentials);
  return sender;
}

static PostroadKey secret_in(const char *path) {
  PostroadBytes der = load(path);
  return (PostroadKey){.secret = der.data, .secret_len = der.len};
}

static PostroadStatus send_cam(PostroadSender *sender) {
  return postroad_sender_sign(sender, 36, (const uint8_t *)"hello", 5, now += 100000);
}

static void a_failing_signer_loses_one_message(void) {
  Element ecdsa = element_of("ecdsa.der"), ml_dsa = element_of("ml-dsa.der");
  PostroadKey key = {.sign = sign, .context = &ecdsa, .release = release};
  PostroadKey pq_key = {.sign = sign, .context = &ml_dsa, .release = release};
  PostroadSender *sender = sender_of(key, pq_key, NULL);
  PostroadReceiver *receiver;
  PostroadPolicy policy = postroad_policy_default();
  policy.require = "pq-message";
  policy.threads = 2;
  WORKS(postroad_receiver_new(trust, &policy, &receiver));

  PostroadSenderEvent event;
  ecdsa.state = FAILING;
  FAILS(send_cam(sender), SIGNER_FAILED, "returned 17");
  WORKS(postroad_sender_next_event(sender, &event));
  assert(event.kind == POSTROAD_SENDER_EVENT_KIND_SIGNER_FAILED && event.lost == 1 && event.generated_unix_us == now);
  ecdsa.state = WELL;
  ml_dsa.state = WRONG;
  FAILS(send_cam(sender), SIGNER_FAILED, "does not verify");
  assert(deliver(sender, receiver, NULL, 0) == 0);
  WORKS(postroad_sender_next_event(sender, &event));
  assert(event.kind == POSTROAD_SENDER_EVENT_KIND_WRONG_SIGNATURE);
  ml_dsa.state = WELL;
  for (int tag = 1; tag <= 8; tag++) {
    WORKS(send_cam(sender));
    deliver(sender, receiver, NULL, tag);
  }
  WORKS(postroad_receiver_flush(receiver));
  assert(take_events(receiver).count[POSTROAD_EVENT_KIND_ACCEPTED] == 8);
  assert(postroad_sender_next_event(sender, &event) == POSTROAD_STATUS_EMPTY);
  postroad_sender_free(sender);
  assert(ecdsa.releases == 1 && ml_dsa.releases == 1);

  key.time_limit_us = 20000;
  sender = sender_of(key, pq_key, NULL);
  ecdsa.state = HANGING;
  FAILS(send_cam(sender), SIGNER_FAILED, "too slow");
  WORKS(postroad_sender_next_event(sender, &event));
  assert(event.kind == POSTROAD_SENDER_EVENT_KIND_SIGNER_TIMED_OUT);
  postroad_sender_free(sender);
  assert(ecdsa.releases == 1);
  ecdsa.state = WELL;
  while (ecdsa.releases == 1) thrd_yield();

  PostroadCredentials *credentials;
  FAILS(postroad_credentials_new(NULL, &key, &pq_key, NULL, 0, &credentials), NULL_ARGUMENT, "ticket");
  assert(ecdsa.releases == 3 && ml_dsa.releases == 3 && credentials == NULL);
  FAILS(postroad_credentials_new(&ticket, &(PostroadKey){0}, NULL, NULL, 0, &credentials), INVALID_ARGUMENT, "either");
  postroad_receiver_free(receiver);
  EVP_PKEY_free(ecdsa.pair);
  EVP_PKEY_free(ml_dsa.pair);
}

static void every_kind_of_event_arrives(void) {
  PostroadSenderConfig config = postroad_sender_config_default();
  config.repeat_message = true;
  PostroadSender *sender = sender_of(secret_in("ecdsa.der"), secret_in("ml-dsa.der"), &config);
  PostroadReceiver *receiver;
  WORKS(postroad_receiver_new(trust, NULL, &receiver));
  for (int tag = 1; tag <= 8; tag++) {
    WORKS(send_cam(sender));
    deliver(sender, receiver, NULL, tag);
  }
  WORKS(postroad_receiver_receive(receiver, (const uint8_t *)"\x03\x81", 2, 9, now));
  WORKS(postroad_receiver_finish(receiver));
  Events events = take_events(receiver);
  for (int kind = POSTROAD_EVENT_KIND_ACCEPTED; kind <= POSTROAD_EVENT_KIND_TICKET_PROTECTED; kind++) assert(events.count[kind] > 0);
  PostroadUsage usage;
  WORKS(postroad_receiver_usage(receiver, &usage));
  assert(usage.signers == 1);
  postroad_sender_free(sender);
  postroad_receiver_free(receiver);
}

static void a_denm_needs_its_position_under_a_strict_policy(void) {
  PostroadSender *sender = sender_of(secret_in("ecdsa.der"), secret_in("ml-dsa.der"), NULL);
  PostroadReceiver *receiver;
  PostroadPolicy policy = postroad_policy_default();
  policy.strict = true;
  WORKS(postroad_receiver_new(trust, &policy, &receiver));
  uint8_t address[] = {2, 0, 0, 0, 0, 1};
  WORKS(postroad_sender_set_network(sender, "geonetworking", address));
  PostroadMessage denm = {.psid = 37, .payload = (const uint8_t *)"ice", .payload_len = 3, .position = &here};
  WORKS(postroad_sender_send(sender, &denm, ++now));
  deliver(sender, receiver, "geonetworking", 1);
  PostroadEvent event = take_events(receiver).last[POSTROAD_EVENT_KIND_ACCEPTED];
  uint16_t port;
  size_t offset, len;
  WORKS(postroad_geonetworking_body(buffer, event.payload_len, &port, &offset, &len));
  assert(event.latitude_degrees == 48.1 && port == 2002 && len == 3 && memcmp(buffer + offset, "ice", 3) == 0);

  denm.position = NULL;
  WORKS(postroad_sender_send(sender, &denm, ++now));
  deliver(sender, receiver, "geonetworking", 2);
  assert(take_events(receiver).last[POSTROAD_EVENT_KIND_REJECTED].tag == 2);
  denm.position = &(PostroadPosition){.latitude_degrees = 91};
  FAILS(postroad_sender_send(sender, &denm, ++now), INVALID_ARGUMENT, "latitude");
  FAILS(postroad_sender_send(sender, &(PostroadMessage){.reserved = {0, 1}}, now), INVALID_ARGUMENT, "reserved");
  FAILS(postroad_sender_change_pseudonym(sender, now), INVALID_ARGUMENT, "no folder");
  postroad_sender_free(sender);

  WORKS(postroad_sender_open_with("tickets", NULL, NULL, now, &sender));
  WORKS(postroad_sender_set_network(sender, "wsmp", address));
  WORKS(postroad_sender_change_pseudonym(sender, now));
  FAILS(send_cam(sender), INVALID_ARGUMENT, "new link address");
  FAILS(postroad_sender_set_network(sender, "wsmp", address), INVALID_ARGUMENT, "link the two");
  postroad_sender_free(sender);
  postroad_receiver_free(receiver);
  FAILS(postroad_receiver_new(trust, &(PostroadPolicy){0}, &receiver), INVALID_ARGUMENT, "postroad_policy_default");
}

static void a_signed_secret_is_decrypted_and_verified(void) {
  PostroadSender *sender = sender_of(secret_in("ecdsa.der"), secret_in("ml-dsa.der"), NULL);
  PostroadCertificate recipient = load_certificate("tickets/0.oer", "tickets/0.att");
  PostroadMessage message = {.psid = 36, .payload = (const uint8_t *)"secret", .payload_len = 6};
  static uint8_t sealed[16384], opened[16384];
  size_t sealed_len, opened_len;
  FAILS(postroad_encrypt(&ticket, trust, NULL, NULL, &message, now, sealed, sizeof sealed, &sealed_len), FAILED, "KEM");
  WORKS(postroad_encrypt(&recipient, trust, NULL, sender, &message, now, sealed, sizeof sealed, &sealed_len));

  PostroadDecryptionKey *key;
  PostroadReceiver *receiver;
  bool is_secured;
  WORKS(postroad_decryption_key_open("tickets/0.key", NULL, &key));
  WORKS(postroad_decrypt(key, sealed, sealed_len, opened, sizeof opened, &opened_len, &is_secured));
  WORKS(postroad_receiver_open("pki/trust", "pq-message", &receiver));
  WORKS(postroad_receiver_receive(receiver, opened, opened_len, 1, now));
  assert(is_secured && take_events(receiver).count[POSTROAD_EVENT_KIND_ACCEPTED] == 1 && memcmp(buffer, "secret", 6) == 0);
  sealed[sealed_len - 1] ^= 1;
  assert(postroad_decrypt(key, sealed, sealed_len, opened, sizeof opened, &opened_len, &is_secured) == POSTROAD_STATUS_NOT_ACCEPTED);
  postroad_decryption_key_free(key);
  postroad_receiver_free(receiver);
  postroad_sender_free(sender);
}

int main(void) {
  now = (int64_t)time(NULL) * 1000000;
  ticket = load_certificate("ticket.oer", "ticket.att");
  PostroadBytes anchors[] = {
    load("pki/trust/authorisation.att"), load("pki/trust/authorisation.oer"), load("pki/trust/root.att"), load("pki/trust/root.oer"),
  };
  WORKS(postroad_trust_new(NULL, &trust));
  FAILS(postroad_trust_add(trust, &(PostroadBytes){(const uint8_t *)"junk", 4}, 1), NOT_ACCEPTED, "item 0");
  WORKS(postroad_trust_add(trust, anchors, 4));

  a_failing_signer_loses_one_message();
  every_kind_of_event_arrives();
  a_denm_needs_its_position_under_a_strict_policy();
  a_signed_secret_is_decrypted_and_verified();
  postroad_trust_free(trust);
  return 0;
}
