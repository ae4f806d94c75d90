//! Transforms of space.

use std::hash::{Hash, Hasher};

use protos::glam::camera::rh::{proj::directx, view};
use protos::{HostType, Vec3, glam, protos_methods};

use crate::Quat;
use crate::vector::{Direction, Operand, hash_floats};

/// A matrix of four rows and four columns, which transforms column vectors.
#[derive(HostType, Clone, Copy, Debug, Default, PartialEq)]
#[protos(name = "mat4", wrapper, eq, hash, sendable)]
#[repr(transparent)]
pub struct Mat4(pub glam::Mat4);

#[protos_methods]
impl Mat4 {
    /// Changes nothing.
    const IDENTITY: Mat4 = Mat4(glam::Mat4::IDENTITY);

    /// Has these 16 elements, column by column.
    fn new(#[protos(rest)] elements: Vec<f32>) -> Result<Mat4, String> {
        let wrong_count = || format!("`mat4` takes 16 numbers, column by column, and was given {}", elements.len());
        Ok(Mat4(glam::Mat4::from_cols_array(elements.as_array().ok_or_else(wrong_count)?)))
    }

    /// Scales, then turns, then moves.
    fn compose(
        #[protos(default)] translation: Vec3,
        #[protos(default)] rotation: Quat,
        #[protos(default = Vec3::ONE)] scale: Vec3,
    ) -> Mat4 {
        Mat4(glam::Mat4::from_scale_rotation_translation(scale, rotation.0, translation))
    }

    /// The view of a camera at `eye`, which looks along its own negative z.
    fn look_at(eye: Vec3, target: Vec3, up: Direction) -> Result<Mat4, &'static str> {
        let has_side = (target - eye).cross(up.0).try_normalize().is_some();
        let view = has_side.then(|| Mat4(view::look_at_mat4(eye, target, up.0)));
        view.ok_or("`lookAt` needs a `target` that is away from `eye`, and not straight above or below it")
    }

    /// A projection with a vertical field of view of `radians`, and depths from 0 to 1.
    fn perspective(radians: f32, aspect: f32, near: f32, far: f32) -> Result<Mat4, &'static str> {
        let is_valid = [radians, aspect, near, far].iter().all(|&size| size > 0.0);
        let projection = is_valid.then(|| directx::perspective(radians, aspect, near, far));
        finite(projection).ok_or("`perspective` needs positive arguments, and a `far` that is not `near`")
    }

    /// A projection of this box, with depths from 0 to 1.
    fn orthographic(left: f32, right: f32, bottom: f32, top: f32, near: f32, far: f32) -> Result<Mat4, &'static str> {
        finite(Some(directx::orthographic(left, right, bottom, top, near, far)))
            .ok_or("`orthographic` needs a box that is not flat")
    }

    /// Transforms a Vec3 as a point, with the division that a projection needs. With another matrix, that one acts first.
    #[protos(operator = "*")]
    #[inline(always)]
    fn times(&self, other: Operand<Mat4>) -> Operand<Mat4> {
        match other {
            Operand::Vector(point) => Operand::Vector(self.0.project_point3(point)),
            Operand::Alike(first) => Operand::Alike(Mat4(self.0 * first.0)),
        }
    }

    /// Transforms a direction, which a translation does not change.
    fn transform_vector(&self, vector: Vec3) -> Vec3 {
        (self.0 * vector.extend(0.0)).truncate()
    }

    /// The transform that undoes this one.
    fn inverse(&self) -> Result<Mat4, &'static str> {
        finite(self.0.try_inverse()).ok_or("the `mat4` has no inverse")
    }

    /// Has this one's rows as its columns.
    fn transpose(&self) -> Mat4 {
        Mat4(self.0.transpose())
    }

    /// The factor by which it changes volumes.
    fn determinant(&self) -> f32 {
        self.0.determinant()
    }

    /// The arguments that `compose` would take, for a matrix with no shear or projection.
    fn decompose(&self) -> Result<(Vec3, Quat, Vec3), &'static str> {
        if !self.0.determinant().is_normal() {
            return Err("cannot decompose a `mat4` that has no inverse");
        }
        let (scale, rotation, translation) = self.0.to_scale_rotation_translation();
        Ok((translation, Quat(rotation), scale))
    }

    /// One element. Rows and columns count from 0.
    fn at(&self, row: usize, column: usize) -> Result<f32, String> {
        let element = self.0.to_cols_array_2d().get(column).and_then(|column| column.get(row).copied());
        element.ok_or_else(|| format!("a `mat4` has rows and columns from 0 to 3, so none at {row}, {column}"))
    }

    /// The arguments that `mat4` would take.
    #[protos(name = "toArray")]
    fn elements(&self) -> [f32; 16] {
        self.0.to_cols_array()
    }
}

fn finite(matrix: Option<glam::Mat4>) -> Option<Mat4> {
    matrix.filter(|matrix| matrix.is_finite()).map(Mat4)
}

impl Hash for Mat4 {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        hash_floats(self.0.to_cols_array(), hasher);
    }
}
