// Starts the page's parts, and keeps its header.

import { restoreAddress } from 'flyrec/address';
import { showChips } from 'flyrec/chips';
import { byId } from 'flyrec/dom';
import { startEvents } from 'flyrec/events';
import { drawFlame, startFlame } from 'flyrec/flame';
import { startOverview } from 'flyrec/overview';
import { drawTimeline, startTimeline } from 'flyrec/timeline';
import { addressTrigger } from 'flyrec/triggers';
import { keepViewInAddress, onView } from 'flyrec/view';

const page = document.documentElement;
const prefersDark = matchMedia('(prefers-color-scheme: dark)');

function redraw() {
  drawTimeline();
  drawFlame();
}

function setTheme(isDark) {
  page.dataset.theme = isDark ? 'dark' : 'light';
}

setTheme(prefersDark.matches);
byId('loading').remove();
document.querySelector('main').hidden = false;
keepViewInAddress();
onView(showChips);
startOverview();
startTimeline();
startFlame();
startEvents();
addressTrigger();
restoreAddress();

addEventListener('popstate', restoreAddress);
// The address holds what the page shows, which following these links would replace.
for (const link of document.querySelectorAll('nav a')) {
  link.onclick = (event) => {
    event.preventDefault();
    const section = byId(link.hash.slice(1));
    section.tabIndex = -1;
    section.focus({ preventScroll: true });
    section.scrollIntoView();
  };
}

prefersDark.onchange = () => {
  setTheme(prefersDark.matches);
  redraw();
};
byId('theme').onclick = () => {
  setTheme(page.dataset.theme !== 'dark');
  redraw();
};
addEventListener('resize', redraw);
addEventListener('keydown', (event) => {
  if (event.key !== '/' || event.target.matches('input')) return;
  event.preventDefault();
  byId('search').focus();
});
page.dataset.ready = '';
