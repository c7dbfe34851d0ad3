//! Union-find over consecutive numbers.

#[derive(Default)]
pub(crate) struct Partition {
    parents: Vec<u32>,
}

impl Partition {
    /// The representative of a number, which is alone in its class until it is united.
    pub fn find(&mut self, mut member: u32) -> u32 {
        while let Some(&parent) = self.parents.get(member as usize).filter(|&&up| up != member) {
            let grandparent = self.parents[parent as usize];
            self.parents[member as usize] = grandparent;
            member = grandparent;
        }
        member
    }

    pub fn unite(&mut self, left: u32, right: u32) {
        self.parents.extend(self.parents.len() as u32..=left.max(right));
        let (left, right) = (self.find(left), self.find(right));
        self.parents[left.max(right) as usize] = left.min(right);
    }
}
