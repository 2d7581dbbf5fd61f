import {$, api, element, notify, poll} from './page.js';

const STATES = {RESERVED: 'Unpaid', CONFIRMED: 'Paid', CANCELLED: 'Cancelled', EXPIRED: 'Expired'};
const money = cents => (cents / 100).toLocaleString('en-US', {style: 'currency', currency: 'USD'});
const span = (className, ...children) => element('span', {className}, ...children);

/** A button that changes something, and then shows the result. */
function button(className, label, action, properties) {
  return element('button', {className, ...properties, async onclick({currentTarget}) {
    currentTarget.disabled = true;
    try {
      await action();
      await refresh();
    } catch (error) {
      if (error.status === 401) $('#login-dialog').showModal();
      else notify(error.message);
    } finally {
      currentTarget.disabled = false;
    }
  }}, label);
}

function picture(name) {
  const node = document.createElementNS('http://www.w3.org/2000/svg', 'svg');
  node.appendChild(document.createElementNS(node.namespaceURI, 'use')).setAttribute('href', `pictures.svg#${name}`);
  return element('div', {className: `picture ${name}`}, node);
}

function list(rows, whenEmpty) {
  return rows.length
    ? element('ul', {}, ...rows.map(cells => element('li', {}, ...cells)))
    : element('p', {className: 'quiet'}, whenEmpty);
}

const setQuantity = (id, quantity) => api('PUT', `cart/${id}`, {quantity});

function productCard({product, likes, liked, following}, inCart) {
  const {id, name, seller, cents} = product;
  const editPrice = () => {
    const fields = $('#price-dialog form').elements;
    fields.product.value = id;
    fields.dollars.value = (cents / 100).toFixed(2);
    $('#price-dialog').showModal();
  };
  return element('article', {className: 'card product', id: `product-${id}`},
    picture(product.picture),
    button('like', `♥ ${likes}`, () => api(liked ? 'DELETE' : 'PUT', `products/${id}/like`),
      {ariaPressed: liked, ariaLabel: `Like ${name}, ${likes} so far`}),
    element('h3', {}, name),
    element('p', {className: 'quiet seller'}, span('', seller),
      button('link follow', following ? 'Following' : 'Follow',
        () => api(following ? 'DELETE' : 'PUT', `sellers/${encodeURIComponent(seller)}/follow`))),
    element('footer', {},
      element('button', {className: 'link price', title: 'Change the price', onclick: editPrice}, money(cents)),
      button('add', 'Add to cart', () => setQuantity(id, inCart + 1))));
}

function saleBanner(sale, product, unpaid) {
  const actions = unpaid
    ? [button('pay', `Pay ${money(unpaid.cents)}`, () => api('PUT', `sale/reservations/${unpaid.id}/payment`)),
      button('link', 'Cancel', () => api('DELETE', `sale/reservations/${unpaid.id}`)),
      element('time', {dateTime: new Date(unpaid.payBy).toISOString()})]
    : [button('reserve', sale.left ? 'Reserve one' : 'Sold out',
      () => api('POST', 'sale/reservations', {requestId: crypto.randomUUID()}), {disabled: !sale.left})];
  return [
    element('div', {},
      element('p', {className: 'eyebrow'}, 'Flash sale · one per customer'),
      element('h2', {}, `${product.name} for ${money(sale.cents)} `, element('s', {}, money(product.cents))),
      element('p', {className: 'stock'},
        element('progress', {max: sale.stock, value: sale.left}), `${sale.left} of ${sale.stock} left`),
      element('footer', {}, ...actions)),
    picture(product.picture)];
}

function cartContent(cart, byId) {
  const lines = Object.entries(cart).filter(([id]) => byId.has(+id)).map(([id, quantity]) => [byId.get(+id), quantity]);
  const total = lines.reduce((sum, [product, quantity]) => sum + product.cents * quantity, 0);
  const rows = lines.map(([{id, name}, quantity]) => [
    span('name', name),
    button('step', '−', () => setQuantity(id, quantity - 1), {ariaLabel: `One ${name} less`}),
    span('count', quantity),
    button('step', '+', () => setQuantity(id, quantity + 1), {ariaLabel: `One ${name} more`})]);
  // One id for this cart, so that a second click after a lost reply buys nothing more.
  const requestId = crypto.randomUUID();
  const checkout = button('primary checkout', `Buy for ${money(total)}`, () => api('POST', 'checkout', {requestId}));
  return [list(rows, 'Nothing here yet.'), ...(lines.length ? [checkout] : [])];
}

const shown = new Map();

/** Redraws a part only when its data has changed, so that polling disturbs neither focus nor clicks. */
function show(selector, data, draw) {
  const json = JSON.stringify(data);
  if (shown.get(selector) !== json) $(selector).replaceChildren(...draw());
  shown.set(selector, json);
}

let latestRefresh = 0;

async function refresh() {
  const thisRefresh = ++latestRefresh;
  const [customer, listings, sale, best] =
    await Promise.all(['session', 'products', 'sale', 'best-sellers'].map(path => api('GET', path)));
  const [cart, orders] = customer ? await Promise.all([api('GET', 'cart'), api('GET', 'orders')]) : [{}, []];
  if (thisRefresh !== latestRefresh) return;

  const byId = new Map(listings.map(({product}) => [product.id, product]));
  const nameOf = id => span('name', byId.get(+id)?.name ?? 'No longer sold');
  const unpaid = orders.find(order => order.state === 'RESERVED');
  const onSale = byId.get(sale.productId);
  $('#customer').textContent = customer?.name ?? '';
  $('#log-in').hidden = !!customer;
  $('#log-out').hidden = !customer;
  show('#sale', [sale, onSale, unpaid], () => onSale ? saleBanner(sale, onSale, unpaid) : []);
  show('#products', [listings, cart], () => listings.map(it => productCard(it, cart[it.product.id] ?? 0)));
  show('#cart', [cart, [...byId]], () => cartContent(cart, byId));
  show('#orders', orders, () => [list(orders.map(order => [
    nameOf(order.productId), span('quiet', `×${order.quantity}`), span(`state ${order.state}`, STATES[order.state]),
  ]), 'None so far.')]);
  show('#best-sellers', best, () => [list(best.map(({rank, member, score}) => [
    span('rank', rank), nameOf(member), span('quiet', `${score} sold`),
  ]), 'Nothing has been sold yet.')]);
  $('#sale time')?.replaceChildren(`${Math.max(0, Math.round((unpaid.payBy - Date.now()) / 1000))} s to pay`);
}

function onSubmit(dialog, action) {
  const form = dialog.querySelector('form');
  const problem = dialog.querySelector('[role=alert]');
  form.onreset = () => dialog.close();
  dialog.onclose = () => problem.replaceChildren();
  form.onsubmit = async event => {
    event.preventDefault();
    try {
      await action(Object.fromEntries(new FormData(form)));
      form.reset();
      await refresh();
    } catch (error) {
      problem.textContent = error.message;
    }
  };
}

onSubmit($('#login-dialog'), login => api('POST', 'session', login));
onSubmit($('#price-dialog'), ({product, dollars}) =>
  api('PUT', `products/${product}/price`, {cents: Math.round(dollars * 100)}));
$('#log-in').onclick = () => $('#login-dialog').showModal();
$('#log-out').onclick = () => api('DELETE', 'session').then(refresh, error => notify(error.message));
poll(1000, refresh);
