// A product list with two planted problems. With ?fixed in the address, it has neither.
const isFixed = location.search === '?fixed';
const list = document.getElementById('products');

/** @param {{name: string, price: number}[]} products */
function render(products) {
  list.innerHTML = products.map(({name, price}) => `<li><span>${name}</span><b>${price}</b></li>`).join('');
}

/** Reads a width after each change, which forces a layout each time. */
function fitCards() {
  const cards = [...list.querySelectorAll('li')];
  const widths = isFixed ? cards.map((card) => card.offsetWidth) : [];
  for (const [index, card] of cards.entries()) {
    card.style.height = `${(isFixed ? widths[index] : card.offsetWidth) / 3}px`;
  }
}

/** Compares every pair. @param {string[]} codes */
function findDuplicates(codes) {
  if (isFixed) return codes.length - new Set(codes).size;
  let duplicates = 0;
  for (let a = 0; a < codes.length; a++) for (let b = 0; b < a; b++) duplicates += Number(codes[a] === codes[b]);
  return duplicates;
}

document.getElementById('fit').onclick = function onFit() {
  fitCards();
};
document.getElementById('check').onclick = function onCheck() {
  const codes = Array.from({length: 9000}, (_, index) => `code-${(index * 7919) % 8000}`);
  document.querySelector('h1').textContent = `${findDuplicates(codes)} duplicate codes`;
};
render(await (await fetch('products.json')).json());
