/** The admin token of this browser tab. */

const TOKEN = `autocomplete-admin:${location.pathname}`;

/** It fires "refused" when the service rejects a token that it has never accepted. */
export const session = Object.assign(new EventTarget(), {
  /**
   * Asks the moderator for a new token, and resolves to true if one was given. It is set once the
   * service has accepted a token, since from then on there may be work to keep.
   * @type {(() => Promise<boolean>) | null}
   */
  renew: null,
  token: () => sessionStorage.getItem(TOKEN),
  isOpen: () => sessionStorage.getItem(TOKEN) !== null,
  open: (/** @type {string} */ token) => sessionStorage.setItem(TOKEN, token),
  close() {
    sessionStorage.removeItem(TOKEN);
    this.renew = null;
  },
});
