// One process for all of these, so that Chromium starts once.
import './page.js';
import './load.js';
import './client.js';
