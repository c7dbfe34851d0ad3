//! Plain C comes out as it went in.

use invar_report::Options;

use crate::faithful;

const FUNCTIONS: &str = r#"
static struct node *push(struct node *list, int key) {
  struct node *cell = malloc(sizeof(struct node));
  if (cell == NULL)
    abort();
  cell->key = key;
  cell->next = list;
  return cell;
}

static int count(const char *text, char wanted) {
  int found = 0;
  for (int i = 0; text[i] != 0 && i < 100; i++) {
    if (text[i] == wanted || text[i] == '?')
      found++;
  }
  return found;
}

static int cost(unsigned int light) {
  int price = 0;
  switch (light) {
  case RED:
    price = 5;
  case GREEN:
    price += 2;
    break;
  default:
    price = -1;
    break;
  }
  do {
    price /= 2;
  } while (price > 3);
  return price;
}

int main(void) {
  int sizes[3] = {4, 5};
  struct node *list = push(NULL, count("a?b", 'a'));
  while (list != NULL) {
    struct node *next = list->next;
    sizes[list->key & 1] *= list->key > 1 ? sizes[2] : 3;
    free(list);
    list = next;
  }
  int total = cost(RED);
  if (total > 9) {
    total = 9;
  } else if (total < 0) {
    total = 0;
  } else {
    total = (total << 2) | 0x10;
  }
  assert(total != 3 || sizes[0] < 2);
  printf("%d of %5.2f\n", total, 0.5 * sizes[1]);
  return 0;
}
"#;

#[test]
fn a_textbook_program_is_written_as_it_was() {
    let functions = FUNCTIONS.replace("cost(unsigned int", "cost(enum light");
    let types = "struct node { int key; struct node *next; }; enum light { RED, GREEN };";
    let text = faithful(&format!("{types}{functions}"), &Options::default());
    assert!(text.ends_with(FUNCTIONS), "{text}");
}
