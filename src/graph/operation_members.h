// The members of each operation, under the names that model files and configs use.
#pragma once

#include <boost/describe.hpp>
#include <boost/mp11.hpp>

#include "graph/operations.h"

namespace timbre::op {

BOOST_DESCRIBE_ENUM(Padding, kZeros, kReflect, kZerosBefore, kZerosAfter)
BOOST_DESCRIBE_ENUM(Function, kRelu, kSigmoid, kTanh, kSilu, kGelu, kGeluTanh, kRelu20)
BOOST_DESCRIBE_ENUM(Axis, kFrequency, kChannels)
BOOST_DESCRIBE_STRUCT(Input, (), (channels))
BOOST_DESCRIBE_STRUCT(Conv, (),
                      (channels, kernel_time, kernel_freq, stride_time, stride_freq, dilation_time, pad_time, pad_freq,
                       time_padding, groups, bias, dilation_freq, semi_orthogonal))
BOOST_DESCRIBE_STRUCT(Linear, (), (channels, bias))
BOOST_DESCRIBE_STRUCT(BatchNorm, (), (affine, epsilon, momentum))
BOOST_DESCRIBE_STRUCT(LayerNorm, (), (epsilon))
BOOST_DESCRIBE_STRUCT(Activation, (), (function))
BOOST_DESCRIBE_STRUCT(Add, (), ())
BOOST_DESCRIBE_STRUCT(Multiply, (), ())
BOOST_DESCRIBE_STRUCT(Concat, (), ())
BOOST_DESCRIBE_STRUCT(Slice, (), (first, channels))
BOOST_DESCRIBE_STRUCT(Fold, (), (frequency_major))
BOOST_DESCRIBE_STRUCT(Unfold, (), (frequencies, frequency_major))
BOOST_DESCRIBE_STRUCT(Mean, (), ())
BOOST_DESCRIBE_STRUCT(Deviation, (), (epsilon, biased))
BOOST_DESCRIBE_STRUCT(Softmax, (), ())
BOOST_DESCRIBE_STRUCT(SegmentMean, (), (frames))
BOOST_DESCRIBE_STRUCT(Attention, (), (heads))
BOOST_DESCRIBE_STRUCT(Dropout, (), (rate))
BOOST_DESCRIBE_STRUCT(Choice, (), (selected, sampled))
BOOST_DESCRIBE_STRUCT(Scale, (), (scale, shift))
BOOST_DESCRIBE_STRUCT(Average, (), (over))
BOOST_DESCRIBE_STRUCT(Mix, (), (per_channel, searched))

}  // namespace timbre::op

namespace timbre {

template <class Op, class Visit>
void ForEachMember(Op& operation, Visit visit) {
  using Members = boost::describe::describe_members<std::remove_const_t<Op>, boost::describe::mod_public>;
  boost::mp11::mp_for_each<Members>([&](auto member) { visit(member.name, operation.*member.pointer); });
}

}  // namespace timbre
