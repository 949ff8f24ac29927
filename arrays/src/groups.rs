//! Items sorted into groups, in parallel, at four bytes an item however many there are.

use rayon::prelude::*;

use crate::split_by_counts;

const MOST_BLOCKS: usize = 512;
const LEAST_BLOCK: usize = 1 << 13;

/// Each block of consecutive items is sorted by group on its own. Members stay in item order.
pub struct Groups {
    block_len: usize,
    blocks: Vec<Block>,
}

struct Block {
    /// Where each group's members begin in `members`, and where the last ends.
    starts: Vec<u32>,
    /// Counted from the block's first item.
    members: Vec<u32>,
}

impl Block {
    fn members(&self, group: usize) -> &[u32] {
        &self.members[self.starts[group] as usize..self.starts[group + 1] as usize]
    }
}

impl Groups {
    /// An item whose group is not below `groups` is left out.
    pub fn new(items: usize, groups: usize, group_of: impl Fn(usize) -> u32 + Sync) -> Self {
        let block_len = items.div_ceil(MOST_BLOCKS).max(LEAST_BLOCK).max(groups);
        let sort = |block: usize| {
            let first = block * block_len;
            Self::sort_block((first..items.min(first + block_len)).map(&group_of).collect(), groups)
        };
        Self {
            block_len,
            blocks: (0..items.div_ceil(block_len)).into_par_iter().map(sort).collect(),
        }
    }

    fn sort_block(keys: Vec<u32>, groups: usize) -> Block {
        // Counted two places up, so that placing the members leaves each group's start in its own.
        let mut starts = vec![0u32; groups + 2];
        let members_of =
            || keys.iter().enumerate().filter(|&(_, &group)| (group as usize) < groups);
        members_of().for_each(|(_, &group)| starts[group as usize + 2] += 1);
        (1..starts.len()).for_each(|group| starts[group] += starts[group - 1]);
        let mut members = vec![0; starts[groups + 1] as usize];
        for (item, &group) in members_of() {
            let next = &mut starts[group as usize + 1];
            members[*next as usize] = item as u32;
            *next += 1;
        }
        Block { starts, members }
    }

    fn counts(&self, group: usize) -> Vec<usize> {
        self.blocks.iter().map(|block| block.members(group).len()).collect()
    }

    pub fn len(&self, group: usize) -> usize {
        self.counts(group).iter().sum()
    }

    /// Calls `visit` with each member's rank in its group, and the member.
    pub fn for_each(&self, group: usize, visit: impl Fn(usize, usize) + Sync) {
        let ranks = crate::starts(self.counts(group));
        self.blocks.par_iter().zip(ranks).enumerate().for_each(|(index, (block, first_rank))| {
            for (rank, &member) in (first_rank..).zip(block.members(group)) {
                visit(rank, index * self.block_len + member as usize);
            }
        });
    }

    /// `value` of each member, in order.
    pub fn gather<T: bytemuck::Zeroable + Send>(
        &self,
        group: usize,
        value: impl Fn(usize) -> T + Sync,
    ) -> Vec<T> {
        let counts = self.counts(group);
        let mut values = bytemuck::zeroed_vec(counts.iter().sum());
        let pieces = self.blocks.par_iter().zip(split_by_counts(&mut values, &counts)).enumerate();
        pieces.for_each(|(index, (block, piece))| {
            for (slot, &member) in piece.iter_mut().zip(block.members(group)) {
                *slot = value(index * self.block_len + member as usize);
            }
        });
        values
    }
}
