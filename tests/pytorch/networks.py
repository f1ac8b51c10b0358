"""The published networks in plain PyTorch, with the tensor names of our models. Input is [batch, time, features]."""

import torch
from torch import nn
from torch.nn.functional import relu


def statistics(x):
    return torch.cat([x.mean(-1).flatten(1), (x.var(-1) + 1e-7).sqrt().flatten(1)], 1)


class Tdnn(nn.Module):
    def __init__(self, inputs, outputs, kernel=1, dilation=1):
        super().__init__()
        self.conv_1d = nn.Conv1d(inputs, outputs, kernel, dilation=dilation)
        self.bn = nn.BatchNorm1d(outputs, affine=False)

    def forward(self, x):
        return self.bn(relu(self.conv_1d(x)))


class Xvector(nn.Module):
    def __init__(self):
        super().__init__()
        self.frame_1 = Tdnn(80, 512, 5)
        self.frame_2 = Tdnn(512, 512, 3, 2)
        self.frame_3 = Tdnn(512, 512, 3, 3)
        self.frame_4 = Tdnn(512, 512)
        self.frame_5 = Tdnn(512, 1500)
        self.seg_1 = nn.Linear(3000, 512)
        self.seg_bn_1 = nn.BatchNorm1d(512, affine=False)
        self.seg_2 = nn.Linear(512, 512)

    def forward(self, x):
        x = x.transpose(1, 2)
        for layer in (self.frame_1, self.frame_2, self.frame_3, self.frame_4, self.frame_5):
            x = layer(x)
        return self.seg_2(self.seg_bn_1(relu(self.seg_1(statistics(x)))))


class ConvReluNorm(nn.Module):
    def __init__(self, inputs, outputs, kernel=1):
        super().__init__()
        self.conv = nn.Conv1d(inputs, outputs, kernel, padding=kernel // 2)
        self.bn = nn.BatchNorm1d(outputs)

    def forward(self, x):
        return self.bn(relu(self.conv(x)))


class Res2(nn.Module):
    def __init__(self, dilation):
        super().__init__()
        self.convs = nn.ModuleList(nn.Conv1d(64, 64, 3, dilation=dilation, padding=dilation) for _ in range(7))
        self.bns = nn.ModuleList(nn.BatchNorm1d(64) for _ in range(7))

    def forward(self, x):
        groups = x.split(64, 1)
        parts = []
        for conv, bn, group in zip(self.convs, self.bns, groups[:-1], strict=True):
            parts.append(bn(relu(conv(parts[-1] + group if parts else group))))
        return torch.cat([*parts, groups[-1]], 1)


class SqueezeExcite(nn.Module):
    def __init__(self):
        super().__init__()
        self.linear1 = nn.Linear(512, 128)
        self.linear2 = nn.Linear(128, 512)

    def forward(self, x):
        return x * self.linear2(relu(self.linear1(x.mean(2)))).sigmoid().unsqueeze(2)


class EcapaBlock(nn.Module):
    def __init__(self, dilation):
        super().__init__()
        self.se_res2block = nn.Sequential(
            ConvReluNorm(512, 512), Res2(dilation), ConvReluNorm(512, 512), SqueezeExcite()
        )

    def forward(self, x):
        return x + self.se_res2block(x)


class AttentivePool(nn.Module):
    def __init__(self):
        super().__init__()
        self.linear1 = nn.Conv1d(3 * 1536, 128, 1)
        self.linear2 = nn.Conv1d(128, 1536, 1)

    def forward(self, x):
        context = statistics(x).unsqueeze(2).expand(-1, -1, x.size(2))
        weights = self.linear2(self.linear1(torch.cat([x, context], 1)).tanh()).softmax(2)
        mean = (weights * x).sum(2)
        return torch.cat([mean, ((weights * x * x).sum(2) - mean * mean).clamp(min=1e-7).sqrt()], 1)


class Ecapa(nn.Module):
    def __init__(self):
        super().__init__()
        self.layer1 = ConvReluNorm(80, 512, 5)
        self.layer2, self.layer3, self.layer4 = (EcapaBlock(dilation) for dilation in (2, 3, 4))
        self.conv = nn.Conv1d(1536, 1536, 1)
        self.pool = AttentivePool()
        self.bn = nn.BatchNorm1d(3072)
        self.linear = nn.Linear(3072, 192)

    def forward(self, x):
        first = self.layer2(self.layer1(x.transpose(1, 2)))
        second = self.layer3(first)
        joined = torch.cat([first, second, self.layer4(second)], 1)
        return self.linear(self.bn(self.pool(relu(self.conv(joined)))))


class ResidualBlock(nn.Module):
    def __init__(self, inputs, outputs):
        super().__init__()
        stride = outputs // inputs
        self.conv1 = nn.Conv2d(inputs, outputs, 3, stride, 1, bias=False)
        self.bn1 = nn.BatchNorm2d(outputs)
        self.conv2 = nn.Conv2d(outputs, outputs, 3, 1, 1, bias=False)
        self.bn2 = nn.BatchNorm2d(outputs)
        self.shortcut = nn.Sequential()
        if stride > 1:
            self.shortcut.extend([nn.Conv2d(inputs, outputs, 1, stride, bias=False), nn.BatchNorm2d(outputs)])

    def forward(self, x):
        y = self.bn2(self.conv2(self.bn1(self.conv1(x)).relu_()))
        return y.add_(self.shortcut(x)).relu_()


class ResNet(nn.Module):
    def __init__(self, channels=32, blocks=(3, 4, 6, 3), bins=80, dim=256):
        super().__init__()
        self.conv1 = nn.Conv2d(1, channels, 3, 1, 1, bias=False)
        self.bn1 = nn.BatchNorm2d(channels)
        self.stages = []
        for stage, count in enumerate(blocks):
            width = channels << stage
            layers = [ResidualBlock(max(width // 2, channels) if i == 0 else width, width) for i in range(count)]
            self.stages.append(nn.Sequential(*layers))
            self.add_module(f"layer{stage + 1}", self.stages[-1])
        self.seg_1 = nn.Linear(2 * channels * bins, dim)

    def frames(self, x):
        x = self.bn1(self.conv1(x.transpose(1, 2).unsqueeze(1))).relu_()
        for stage in self.stages:
            x = stage(x)
        return x

    def forward(self, x):
        return self.seg_1(statistics(self.frames(x)))


PUBLISHED = {"xvector": Xvector, "ecapa-c512": Ecapa, "resnet34": ResNet}
