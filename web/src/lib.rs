//! The Invar playground page.
