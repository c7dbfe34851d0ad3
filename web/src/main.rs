//! The entry point of the page's WebAssembly.

fn main() {
    invar_web::start();
}
